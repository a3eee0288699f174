// Curve fitting: least squares on dynamic-size Eigen matrices, by QR and by normal equations.
// needs: libeigen3-dev
// pkg-config: eigen3
#include <Eigen/Cholesky>
#include <Eigen/QR>
#include <cstdint>

HD inline double compute(std::uint32_t i) {
  const int samples = 7 + i % 4, terms = 2 + i % 2;
  const Eigen::VectorXd t = Eigen::VectorXd::LinSpaced(samples, -1, 1);
  const Eigen::VectorXd y = (t.array() * (0.5 + i * 2e-4)).exp();
  Eigen::MatrixXd design(samples, terms);
  design.col(0).setOnes();
  for (int k = 1; k < terms; ++k)
    design.col(k) = design.col(k - 1).cwiseProduct(t);
  const Eigen::VectorXd by_qr = design.householderQr().solve(y);
  const Eigen::VectorXd by_normal =
      (design.transpose() * design).ldlt().solve(design.transpose() * y);
  return by_qr.sum() + by_normal.norm() + (design * by_qr - y).squaredNorm();
}
