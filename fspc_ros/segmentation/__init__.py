"""From a cloud to object ids: voxels, patches, then rounds of learned merging."""
