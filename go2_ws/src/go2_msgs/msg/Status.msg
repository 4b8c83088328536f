# What the controller is doing, and why.
std_msgs/Header header

string WAITING=waiting
string TAKING_OVER=taking_over
string PASSIVE=passive
string STANDING_UP=standing_up
# After a fall, for get_up.
string GETTING_UP=getting_up
string STANDING=standing
# The policy runs, if only on the spot.
string WALKING=walking
# The tracker follows a clip, for play_motion.
string PERFORMING=performing
string LYING_DOWN=lying_down
# Damped until reset_estop.
string STOPPED=stopped
string state

# Who has the motors: built_in, releasing, ours, returning or unknown.
string owner

string reason
string[] warnings
# A service that would be accepted now and leads towards walking; and what must happen before the robot can go on.
string next_request
string advice
bool fallen

# The selected bundle, all that are loaded, the gaits that it follows, and the one in effect.
string policy
string[] policies
string[] gaits
string gait

# The commands that the policy follows, each with its trained range and the value that it has now.
string[] parameters
float64[] lowest
float64[] highest
float64[] values

# The velocity given to the policy, after limits, and whose it is: remote, joy, cmd_vel or none.
geometry_msgs/Twist command
string source

bool cmd_vel_allowed
bool guard_alive
bool remote_alive
# Nothing is written to the robot.
bool shadow
