# Not a back end itself: what the GPU back ends share.
target_sources(weft PRIVATE ahead.c choose.c fault.c fuse.c groups.c plan.c variant.c)
