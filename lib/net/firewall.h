/* Whether the host's own firewall lets the traffic of veth slots through. It changes nothing. */
#pragma once

/* Fails, naming the chain and the remedy, if that traffic would be dropped. */
int firewall_check(void);
