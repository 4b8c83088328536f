"""What stands between a policy and the motors: the state machine, the safety checks and the guard."""
