/** The scripts of lib/shot/js, each under its own name, in the isolated world of a frame. */
declare var fcvm: Record<string, any>;
