target_sources(weft PRIVATE access.c clock.c device.c launch.c memory.c objects.c report.c)
