target_sources(weft PRIVATE crowding.c launch.c machine.c run.c schedule.c stand_in.c sums.c tiles.c tiling.c)
