# What the policy saw and did in one step.
std_msgs/Header header
uint64 number

geometry_msgs/Twist command

# The network's input and its unclipped output, in the bundle's own order.
float32[] observation
float32[] action
# What its decoder was given; empty for a policy that has none.
float32[] latent

# What it asks of the motors, in the order of joint_states: rad, N m/rad and N m s/rad.
float32[] q
float32[] kp
float32[] kd
