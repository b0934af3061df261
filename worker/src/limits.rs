//! The cores and memory that this process may use.

use std::path::Path;
use std::{env, fs, thread};

use sysinfo::{MemoryRefreshKind, RefreshKind, System};

/// Of the memory limit, tasks get this share; the rest covers the process and errors of estimate.
const TASKS_SHARE: f64 = 0.9;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Limits {
    pub cores: usize,
    /// Bytes.
    pub memory: u64,
}

impl Limits {
    /// The tightest of the machine, the CPU affinity, the control groups and the Slurm allocation.
    pub fn detect() -> Self {
        let ram = RefreshKind::nothing().with_memory(MemoryRefreshKind::nothing().with_ram());
        let groups = fs::read_to_string("/proc/self/cgroup").unwrap_or_default();
        let ram = System::new_with_specifics(ram).total_memory();
        let machine = Self {
            // The standard library reads the affinity and the control groups' CPU quota.
            cores: thread::available_parallelism().map_or(1, usize::from),
            memory: cgroup_memory(Path::new("/sys/fs/cgroup"), &groups).fold(ram, u64::min),
        };
        let allowed = machine.within_slurm(|name| env::var(name).ok());
        Self {
            memory: (allowed.memory as f64 * TASKS_SHARE) as u64,
            ..allowed
        }
    }

    /// Slurm states an allocation in the environment, whether or not it enforces it.
    fn within_slurm(self, variable: impl Fn(&str) -> Option<String>) -> Self {
        // Zero stands for no limit.
        let number = |name| {
            variable(name)?
                .parse::<u64>()
                .ok()
                .filter(|&number| number > 0)
        };
        // These are the step's tasks on this node. They share its control group and its CPUs.
        let tasks = variable("SLURM_GTIDS").map_or(1, |ids| ids.split(',').count() as u64);
        let on_node = number("SLURM_CPUS_ON_NODE");
        let share = on_node.map(|cpus| (cpus / tasks).max(1));
        let Some(cpus) = number("SLURM_CPUS_PER_TASK").into_iter().chain(share).min() else {
            return self;
        };
        let share_of_node = |mib| mib * cpus / on_node.unwrap_or(cpus).max(cpus * tasks);
        let per_cpu = number("SLURM_MEM_PER_CPU").map(|mib| mib * cpus);
        let mib = per_cpu.or(number("SLURM_MEM_PER_NODE").map(share_of_node));
        Self {
            cores: self.cores.min(cpus as usize),
            memory: (self.memory / tasks).min(mib.map_or(u64::MAX, |mib| mib << 20)),
        }
    }
}

/// The limits of the groups in `/proc/self/cgroup` and of their ancestors, in either version.
fn cgroup_memory<'a>(root: &'a Path, groups: &'a str) -> impl Iterator<Item = u64> + 'a {
    let files = groups.lines().filter_map(move |line| {
        let (controllers, group) = line.split_once(':')?.1.split_once(":/")?;
        let file = match controllers {
            "" => "memory.max",
            "memory" => "memory.limit_in_bytes",
            _ => return None,
        };
        let folders = Path::new(group).ancestors();
        Some(folders.map(move |folder| root.join(controllers).join(folder).join(file)))
    });
    files
        .flatten()
        .filter_map(|file| fs::read_to_string(file).ok()?.trim().parse().ok())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slurm_task_gets_its_share_of_the_allocation() {
        let machine = Limits {
            cores: 64,
            memory: 256 << 30,
        };
        for (environment, cores, mib) in [
            ("", 64, 256 << 10),
            ("CPUS_ON_NODE=8 MEM_PER_NODE=0", 8, 256 << 10),
            ("CPUS_ON_NODE=8 MEM_PER_NODE=4000", 8, 4000),
            ("CPUS_ON_NODE=8 CPUS_PER_TASK=2 MEM_PER_NODE=4000", 2, 1000),
            ("CPUS_ON_NODE=8 CPUS_PER_TASK=2 MEM_PER_CPU=300", 2, 600),
            // Without --cpus-per-task.
            ("CPUS_ON_NODE=4 GTIDS=4,5,6,7 MEM_PER_NODE=4000", 1, 1000),
            ("CPUS_ON_NODE=4 GTIDS=4,5,6,7 MEM_PER_CPU=300", 1, 300),
            ("CPUS_ON_NODE=64 GTIDS=0,2,4,6", 16, 64 << 10),
            // With --overcommit.
            ("CPUS_ON_NODE=1 GTIDS=0,1 MEM_PER_NODE=4000", 1, 2000),
        ] {
            let variable = |name: &str| {
                let mut settings = environment
                    .split(' ')
                    .filter_map(|pair| pair.split_once('='));
                settings
                    .find(|(key, _)| name == format!("SLURM_{key}"))
                    .map(|(_, value)| value.into())
            };
            assert_eq!(
                machine.within_slurm(variable),
                Limits {
                    cores,
                    memory: mib << 20
                }
            );
        }
    }

    #[test]
    fn a_limit_on_an_ancestor_group_counts() {
        let root = tempfile::tempdir().unwrap();
        for (file, limit) in [
            ("slurm/job/step/memory.max", "max\n"),
            ("slurm/job/memory.max", "2000\n"),
            ("slurm/other/memory.max", "5\n"),
            ("memory/memory.limit_in_bytes", "3000\n"),
        ] {
            let file = root.path().join(file);
            fs::create_dir_all(file.parent().unwrap()).unwrap();
            fs::write(file, limit).unwrap();
        }
        let limit = |groups| cgroup_memory(root.path(), groups).min();
        assert_eq!(limit("0::/slurm/job/step\n"), Some(2000));
        // A container sees its own group as the root, under the host's name for it.
        assert_eq!(limit("5:cpu:/\n4:memory:/docker/1f2e\n"), Some(3000));
        assert_eq!(limit("0::/\n"), None);
    }
}
