# An object of the map, as an upright box.
int64 id
string label
float64 score               # Confidence in the label, 0 to 1.
geometry_msgs/Pose pose     # Of the box's centre.
geometry_msgs/Vector3 size  # Full edge lengths, in metres.
bool visible                # Whether the latest cloud shows it.
