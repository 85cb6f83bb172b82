/* The values for which the solver's arithmetic holds. */
#ifndef HYDRO_RANGE_H
#define HYDRO_RANGE_H

/* The limiter multiplies two differences of a density, an energy or a velocity. */
#define LEAST_MAGNITUDE 1e-150
#define GREATEST_MAGNITUDE 1e150

/* The viscosity has the sixth power of the pressure gradient, over the square of a cell's side. */
#define STEEPEST_GRADIENT 1e45
#define NARROWEST_CELL 1e-15
#define WIDEST_CELL 1e50

/* A state's bounds move by a hundredth of a cell, which has to show in a coordinate. */
#define MOST_CELLS_FROM_ORIGIN 1e13

#define SHORTEST_STEP 1e-7 /* as in CloverLeaf */

#endif
