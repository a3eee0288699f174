# What builds cxo. tools/quickstart then builds it in the workspace, and fetches the parts of CUDA.
FROM debian:12
COPY tools/prepare.sh /tmp/tools/prepare.sh
RUN bash -ec '. /tmp/tools/prepare.sh; install_packages "${build_packages[@]}" ccache clangd gdb git'
ENV NVIDIA_DRIVER_CAPABILITIES=compute,utility
