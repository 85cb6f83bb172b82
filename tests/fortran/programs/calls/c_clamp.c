double clamp(double x, const double *limits);

double clamp(double x, const double *limits)
{
    return x < limits[0] ? limits[0] : x > limits[1] ? limits[1] : x;
}
