"""Every command, call, endpoint and reader, on a small input and a large one."""
