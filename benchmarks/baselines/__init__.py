"""The same work in Open3D, scikit-learn, POT and plain torch, without any of fspc_ros."""
