// SPDX-License-Identifier: GPL-2.0-or-later
// Asks the controller for what `spolicy explain` asks for, and does nothing with it: the time that
// Slurm takes to send the data.
#include <slurm/slurm.h>
#include <slurm/slurm_errno.h>

int main(void) {
  const uint16_t show = SHOW_ALL | SHOW_LOCAL;
  assoc_mgr_info_request_msg_t request = {.flags =
                                              ASSOC_MGR_INFO_FLAG_ASSOC | ASSOC_MGR_INFO_FLAG_QOS};
  slurm_conf_t* conf = NULL;
  assoc_mgr_info_msg_t* accounts = NULL;
  partition_info_msg_t* partitions = NULL;
  job_info_msg_t* jobs = NULL;
  node_info_msg_t* nodes = NULL;
  priority_factors_response_msg_t* priorities = NULL;
  slurm_init(NULL);
  if (slurm_load_ctl_conf(0, &conf) || slurm_load_assoc_mgr_info(&request, &accounts) ||
      slurm_load_partitions(0, &partitions, show) || slurm_load_jobs(0, &jobs, show) ||
      slurm_load_node(0, &nodes, show) ||
      slurm_load_job_prio(&priorities, NULL, NULL, NULL, show)) {
    slurm_perror("fetch_queue");
    return 1;
  }
  return 0;
}
