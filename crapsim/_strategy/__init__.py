"""Ways of betting (lists, progressions and functions), and the session that plays one."""
