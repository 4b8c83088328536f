# How to walk. Each message replaces the last; whatever it leaves out takes the bundle's default.

# trot, pace, bound or pronk.
string name

# Further commands, such as frequency, body_height or pitch, and one value for each, in SI units.
string[] parameters
float64[] values
