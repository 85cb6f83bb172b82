# Not a back end itself: what the GPU back ends share.
target_sources(weft PRIVATE ahead.c choose.c fault.c fuse.c groups.c plan.c runs.c variant.c
                            sweeps/complete.c sweeps/draft.c sweeps/fields.c sweeps/liveness.c
                            sweeps/pieces.c sweeps/shape.c)
