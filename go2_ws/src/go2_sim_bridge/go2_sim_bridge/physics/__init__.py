"""The robot's bodies and motors in a MuJoCo scene, and pictures of them."""
