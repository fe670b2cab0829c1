"""What XLA must know of a GPU to compile for it. The figures are those that OpenXLA publishes."""

from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Gpu:
    name: str
    compute_capability: int
    cores: int
    clock_ghz: float
    memory_bytes: int
    memory_gb_per_s: int
    l2_cache_bytes: int
    lanes_per_core: int = 128
    shared_kib_per_core: int = 228
    devices_per_host: int = 8
    hosts_per_domain: int = 1

    def target_config(self) -> str:
        """XLA's GpuTargetConfigProto, as text."""
        features = "ACCELERATED_FEATURES" if self.compute_capability >= 9 else "NONE"
        return f"""
            platform_name: "CUDA"
            device_description_str: "{self.name}"
            dnn_version_info {{ major: 9 minor: 10 }}
            gpu_device_info {{
              name: "{self.name}"
              cuda_compute_capability {{
                major: {self.compute_capability}
                feature_extension: {features}
              }}
              core_count: {self.cores}
              fpus_per_core: {self.lanes_per_core}
              clock_rate_ghz: {self.clock_ghz}
              device_memory_size: {self.memory_bytes}
              memory_bandwidth: {self.memory_gb_per_s * 10**9}
              l2_cache_size: {self.l2_cache_bytes}
              shared_memory_per_core: {self.shared_kib_per_core * 1024}
              shared_memory_per_block_optin: {(self.shared_kib_per_core - 1) * 1024}
              shared_memory_per_block: 49152
              threads_per_warp: 32
              threads_per_block_limit: 1024
              threads_per_core_limit: 2048
              registers_per_block_limit: 65536
              registers_per_core_limit: 65536
              block_dim_limit_x: 2147483647
              block_dim_limit_y: 65535
              block_dim_limit_z: 65535
              thread_dim_limit_x: 1024
              thread_dim_limit_y: 1024
              thread_dim_limit_z: 64
              device_address_bits: 64
              driver_version: "13.0.0"
              runtime_version: "12.8.0"
              compile_time_toolkit_version: "12.8.0"
              dnn_version: "9.10.0"
              cub_version: "3.1.2"
            }}
        """


_A100 = Gpu("NVIDIA A100-SXM4-80GB", 8, 108, 1.41, 85_100_068_864, 2039, 41_943_040, 64, 164)
_H100 = Gpu("NVIDIA H100 80GB HBM3", 9, 132, 1.98, 84_942_979_072, 3352, 52_428_800)
_GB200 = Gpu("NVIDIA GB200", 10, 152, 2.062, 197_897_748_480, 7928, 135_528_448)

# By the names of Dovetail's built-in clusters.
GPUS = {
    "a100": _A100,
    "a100-40gb": replace(
        _A100, name="NVIDIA A100-SXM4-40GB", memory_bytes=42_331_013_120, memory_gb_per_s=1555
    ),
    "h100": _H100,
    "h200": replace(
        _H100, name="NVIDIA H200 141GB HBM3e", memory_bytes=151_397_597_184, memory_gb_per_s=4800
    ),
    "b200": Gpu("NVIDIA B200", 10, 148, 1.965, 191_514_411_008, 7672, 132_644_864),
    "gb200": replace(_GB200, devices_per_host=4, hosts_per_domain=18),
}
