// Ballistics: Boost.Units quantities in a struct that Boost.Hana walks by reflection.
// needs: libboost1.81-dev
#include <boost/hana/define_struct.hpp>
#include <boost/hana/fold_left.hpp>
#include <boost/hana/members.hpp>
#include <boost/units/cmath.hpp>
#include <boost/units/systems/si.hpp>
#include <cstdint>

namespace si = boost::units::si;
using boost::units::quantity;

struct flight {
  BOOST_HANA_DEFINE_STRUCT(flight, (quantity<si::time>, duration), (quantity<si::length>, range),
                           (quantity<si::energy>, energy));
};

const quantity<si::acceleration> gravity = 9.81 * si::meters_per_second_squared;

HD inline double compute(std::uint32_t i) {
  const quantity<si::velocity> speed = (20 + i * 0.01) * si::meters_per_second;
  const quantity<si::plane_angle> elevation = (0.2 + i % 10 * 0.1) * si::radians;
  flight shot;
  shot.duration = 2.0 * speed * sin(elevation) / gravity;
  shot.range = speed * cos(elevation) * shot.duration;
  shot.energy = 0.5 * (0.145 * si::kilograms) * boost::units::pow<2>(speed);
  return boost::hana::fold_left(boost::hana::members(shot), 0.0,
                                [](double sum, auto member) { return 2 * sum + member.value(); });
}
