"""The web chat's accounts, with their sign-in links, sign-ins and sockets."""
