"""Every feature through every interface, on a tiny input and a large one."""
