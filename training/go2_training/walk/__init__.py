"""The task of following commands, which the other tasks of one Go2 build on."""
