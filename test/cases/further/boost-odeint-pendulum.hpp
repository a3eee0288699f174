// Dynamics: a damped pendulum integrated with Boost.Odeint, with an observer.
// needs: libboost1.81-dev
#include <array>
#include <boost/numeric/odeint/integrate/integrate_n_steps.hpp>
#include <boost/numeric/odeint/stepper/runge_kutta4.hpp>
#include <boost/numeric/odeint/stepper/runge_kutta_dopri5.hpp>
#include <cmath>
#include <cstdint>
#include <vector>

HD inline double compute(std::uint32_t i) {
  namespace odeint = boost::numeric::odeint;
  const double damping = 0.1 + i % 8 * 0.02;
  const auto pendulum = [damping](const auto &x, auto &dxdt, double) {
    dxdt[0] = x[1];
    dxdt[1] = -std::sin(x[0]) - damping * x[1];
  };
  std::array<double, 2> fixed{0.3 + i * 2e-4, 0};
  double swept = 0;
  odeint::integrate_n_steps(odeint::runge_kutta4<std::array<double, 2>>(), pendulum, fixed, 0.0,
                            0.05, 20, [&](const auto &x, double) { swept += x[0] * x[0]; });

  std::vector<double> dynamic{fixed[0], fixed[1]};
  odeint::integrate_n_steps(odeint::runge_kutta_dopri5<std::vector<double>>(), pendulum, dynamic,
                            1.0, 0.1, 10);
  return swept + std::hypot(dynamic[0], dynamic[1]);
}
