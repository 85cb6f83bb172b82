target_sources(weft PRIVATE crowding.c launch.c machine.c run.c schedule.c sums.c)
