// Land survey: area, perimeter, centroid, containment and distance for a polygon.
// needs: libboost1.81-dev
#include <boost/geometry/algorithms/area.hpp>
#include <boost/geometry/algorithms/centroid.hpp>
#include <boost/geometry/algorithms/correct.hpp>
#include <boost/geometry/algorithms/distance.hpp>
#include <boost/geometry/algorithms/perimeter.hpp>
#include <boost/geometry/algorithms/within.hpp>
#include <boost/geometry/geometries/point_xy.hpp>
#include <boost/geometry/geometries/polygon.hpp>
#include <boost/geometry/strategies/strategies.hpp>
#include <cmath>
#include <cstdint>

HD inline double compute(std::uint32_t i) {
  namespace bg = boost::geometry;
  using point = bg::model::d2::point_xy<double>;
  bg::model::polygon<point> parcel;
  const int corners = 5 + i % 6;
  for (int k = 0; k < corners; ++k) {
    const double angle = 6.283185307179586 * k / corners, radius = 4 + (i >> k) % 3;
    parcel.outer().emplace_back(10 + radius * std::cos(angle), 10 + radius * std::sin(angle));
  }
  bg::correct(parcel);
  point centre(0, 0);
  bg::centroid(parcel, centre);
  const point well(i % 2 ? 10.5 : 30.5, 9 + i * 1e-4);
  return bg::area(parcel) + bg::perimeter(parcel) + centre.x() + bg::distance(well, parcel) +
         (bg::within(well, parcel) ? 1000 : 0);
}
