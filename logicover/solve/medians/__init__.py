"""Workers for models in which customers go to sites: medians, coresets and facility location."""
