"""Static sites, served at addresses that expire."""
