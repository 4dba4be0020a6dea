"""Motion files from other tools: BVH, ASF/AMC and tables of joint positions."""
