# One stored view of a taught object.
int64 id
string label
string kind                   # taught, rejected ("not that") or model_labelled (by adaptation).
builtin_interfaces/Time time  # When it was taught, by the wall clock.
string source                 # Where it came from.
