# shellcheck shell=sh
# Running commands in another Debian's files. It needs root.

# inside ROOT COMMAND: with ROOT as the true root, since a chroot may not make user namespaces. It
# has the devices of a host with no KVM, and $INSIDE_PREFIX, if set, goes before it all.
inside() {
	# shellcheck disable=SC2016
	${INSIDE_PREFIX-} unshare --mount sh -ec '
		mount --bind "$1" "$1"
		cd "$1"
		for folder in proc sys; do mount --rbind /$folder $folder; done
		mount -t tmpfs -o mode=755 dev dev
		mkdir dev/net dev/pts dev/shm
		for node in null zero full random urandom tty net/tun userfaultfd; do
			[ ! -e /dev/$node ] || cp -a /dev/$node dev/$node
		done
		find /dev -maxdepth 1 -name "loop*" -exec cp -a -t dev {} +
		chmod 666 dev/net/tun
		chmod 1777 dev/shm
		mount -t devpts -o ptmxmode=666 pts dev/pts
		ln -s pts/ptmx /proc/self/fd dev
		for stream in 0:in 1:out 2:err; do ln -s fd/${stream%:*} dev/std${stream#*:}; done
		cp /etc/resolv.conf /etc/hosts etc
		pivot_root . mnt
		umount -l /mnt
		exec env -i HOME=/root PATH=/usr/local/bin:/usr/sbin:/usr/bin sh -ec "cd; $2"' sh "$1" "$2"
}
