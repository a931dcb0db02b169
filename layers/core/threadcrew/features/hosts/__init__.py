"""The deployment's side of hosts: pairing, sockets, the mailbox, sleep and wake."""
