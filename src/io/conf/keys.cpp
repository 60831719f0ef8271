// SPDX-License-Identifier: GPL-2.0-or-later
#include "io/conf/keys.h"

#include <fmt/format.h>

#include <limits>

#include "io/conf/values.h"
#include "priority/text.h"

namespace priority::inline io {
namespace {

// Each word is a key. `:16`, `:32` or `:64` marks a number of that many bits, and `:yes` a yes or
// no; `>` gives the first release that has the key, and `<` the last. A key that some release
// ignores counts as text.
constexpr std::string_view kSettingKeys =
    "AccountingStorageBackupHost AccountingStorageEnforce AccountingStorageExternalHost "
    "AccountingStorageHost AccountingStorageLoc<25.05 AccountingStorageParameters "
    "AccountingStoragePass AccountingStoragePort:16 AccountingStorageTRES AccountingStorageType "
    "AccountingStorageUser AccountingStoreFlags AccountingStoreJobComment:yes "
    "AcctGatherEnergyType AcctGatherFilesystemType AcctGatherInfinibandType "
    "AcctGatherInterconnectType AcctGatherNodeFreq:16 AcctGatherProfileType "
    "AllowSpecResourcesUsage:yes AuthAltParameters AuthAltTypes AuthInfo AuthType BackupAddr "
    "BackupController BatchStartTimeout:16 BcastExclude BcastParameters BurstBufferParameters "
    "BurstBufferType CertgenParameters>25.05 CertgenType>25.05 CertmgrParameters>24.11 "
    "CertmgrType>24.11 CliFilterParameters>25.11 CliFilterPlugins ClusterName "
    "CommunicationParameters CompleteWait:16 ControlAddr ControlMachine CoreSpecPlugin CpuFreqDef "
    "CpuFreqGovernors CredType CryptoType DataParserParameters>24.11 DebugFlags DefCPUPerGPU:64 "
    "DefMemPerCPU:64 DefMemPerGPU:64 DefMemPerNode:64 DependencyParameters DisableRootJobs:yes "
    "DownNodes EioTimeout:16 EnforcePartLimits Epilog EpilogMsgTime:32 EpilogSlurmctld "
    "EpilogTimeout:16>25.05 ExtSensorsFreq ExtSensorsType FairShareDampeningFactor:16 "
    "FastSchedule:16 FederationParameters FirstJobId:32 FrontendName<24.11 GetEnvTimeout "
    "GpuFreqDef GresTypes GroupUpdateForce:16 GroupUpdateTime:16 HashPlugin>24.05 "
    "HealthCheckInterval:16 HealthCheckNodeState HealthCheckProgram HealthCheckTimeout:16>26.05 "
    "HttpParserType>25.11 InactiveLimit:16 InteractiveStepOptions JobAcctGatherFrequency "
    "JobAcctGatherParams JobAcctGatherType JobCompHost JobCompLoc JobCompParams JobCompPass "
    "JobCompPassScript>25.11 JobCompPort:32 JobCompType JobCompUser JobContainerType "
    "JobCredentialPrivateKey JobCredentialPublicCertificate JobFileAppend:16 JobRequeue:16 "
    "JobSubmitPlugins KeepAliveTime:32 KillOnBadExit:16 KillWait:16 LaunchParameters LaunchType "
    "LicenseParameters>26.05 Licenses LogTimeFormat MailDomain MailProg MaxArraySize:32 "
    "MaxBatchRequeue:32>23.02 MaxDBDMsgs:32 MaxJobCount:32 MaxJobId:32 MaxMemPerCPU:64 "
    "MaxMemPerNode:64 MaxNodeCount:32 MaxStepCount:32 MaxTasksPerNode:16 MCSParameters MCSPlugin "
    "MessageTimeout:16 MetricsAuthUsers>26.05 MetricsParameters>26.05 MetricsType>25.11 "
    "MinJobAge:32 MpiDefault MpiParams NamespaceType>25.11 NodeFeaturesPlugins NodeName NodeSet "
    "OverTimeLimit:16 PartitionName PluginDir PlugStackConfig PowerAction>26.05 PowerParameters "
    "PowerPlugin PreemptExemptTime PreemptMode PreemptParameters>23.02 PreemptType PrEpParameters "
    "PrEpPlugins PriorityCalcPeriod PriorityDecayHalfLife PriorityFavorSmall:yes PriorityFlags "
    "PriorityMaxAge PriorityParameters PrioritySiteFactorParameters PrioritySiteFactorPlugin "
    "PriorityType PriorityUsageResetPeriod PriorityWeightAge:32 PriorityWeightAssoc:32 "
    "PriorityWeightFairshare:32 PriorityWeightJobSize:32 PriorityWeightPartition:32 "
    "PriorityWeightQOS:32 PriorityWeightTRES PrivateData ProctrackType Prolog "
    "PrologEpilogTimeout:16 PrologFlags PrologSlurmctld PrologTimeout:16>25.05 "
    "PropagatePrioProcess:16 PropagateResourceLimits PropagateResourceLimitsExcept RebootProgram "
    "ReconfigFlags RequeueExit RequeueExitHold ResumeFailProgram ResumeProgram ResumeRate:16 "
    "ResumeTimeout:16 ResvEpilog ResvOverRun:16 ResvProlog ReturnToService:16 RoutePlugin "
    "SallocDefaultCommand SbcastParameters SchedulerAuth<23.11 SchedulerParameters "
    "SchedulerTimeSlice:16 SchedulerType ScronParameters SelectType SelectTypeParameters "
    "SlurmctldAddr SlurmctldDebug SlurmctldHost SlurmctldHttpAuthParameters>26.05 "
    "SlurmctldLogFile SlurmctldParameters SlurmctldPidFile SlurmctldPlugstack<22.05 SlurmctldPort "
    "SlurmctldPrimaryOffProg SlurmctldPrimaryOnProg SlurmctldSyslogDebug SlurmctldTimeout:16 "
    "SlurmdDebug SlurmdHttpAuthParameters>26.05 SlurmdLogFile SlurmdParameters SlurmdPidFile "
    "SlurmdPort:32 SlurmdSpoolDir SlurmdSyslogDebug SlurmdTimeout:16 SlurmdUser SlurmSchedLogFile "
    "SlurmSchedLogLevel:16 SlurmUser SrunEpilog SrunPortRange SrunProlog StateSaveLocation "
    "SuspendExcNodes SuspendExcParts SuspendExcStates>23.02 SuspendProgram SuspendRate:16 "
    "SuspendTime SuspendTimeout:16 SwitchParameters SwitchType TaskEpilog TaskPlugin "
    "TaskPluginParam TaskProlog TCPTimeout:16 TLSParameters>24.05 TLSType>24.05 TmpFS "
    "TopologyParam TopologyPlugin TrackWCKey:yes TreeWidth:16 UnkillableStepProgram "
    "UnkillableStepTimeout:16 UrlParserType>25.11 UsePAM:yes VSizeFactor:16 WaitTime:16 "
    "X11Parameters";
constexpr std::string_view kNodeKeys =
    "BcastAddr Boards:16 CoreSpecCount:16 CoresPerSocket:16 CpuBind CPUs:16 CPUSpecList Feature "
    "Features Gres GresConf>25.11 MemSpecLimit:64 NodeAddr NodeHostname Parameters>25.11 Port "
    "Procs:16 RealMemory:64 Reason RestrictedCoresPerGPU:16>24.05 Sockets:16 SocketsPerBoard:16 "
    "State SuspendTime>26.05 ThreadsPerCore:16 TmpDisk:32 Topology>25.05 TRESWeights Weight:32";
constexpr std::string_view kPartitionKeys =
    "AllocNodes AllowAccounts AllowGroups AllowQos Alternate CpuBind Default:yes DefaultTime "
    "DefCPUPerGPU:64 DefMemPerCPU:64 DefMemPerGPU:64 DefMemPerNode:64 DenyAccounts DenyQos "
    "DisableRootJobs:yes Exclusive>26.05 ExclusiveTopo:yes>24.05 ExclusiveUser:yes GraceTime:32 "
    "Hidden:yes LLN:yes MaxCPUsPerNode:32 MaxCPUsPerSocket:32>23.02 MaxMemPerCPU:64 "
    "MaxMemPerNode:64 MaxNodes:32 MaxTime MinNodes:32 Nodes OverSubscribe OverTimeLimit "
    "PowerDownOnIdle:yes>23.02 PreemptMode Priority:16 PriorityJobFactor:16 PriorityTier:16 QOS "
    "ReqResv:yes ResumeTimeout:16 RootOnly:yes SelectTypeParameters Shared State SuspendTime "
    "SuspendTimeout:16 Topology>25.05 TRESBillingWeights";
constexpr std::string_view kFrontendKeys =
    "AllowGroups AllowUsers DenyGroups DenyUsers FrontendAddr Port:16 Reason State";

ConfKey parse_key_word(std::string_view word) {
  const auto after = [&](char mark) {
    const auto at = word.find(mark);
    const std::string_view rest = at == std::string_view::npos ? "" : word.substr(at + 1);
    return rest.substr(0, rest.find_first_of("<>"));
  };
  ConfKey key{std::string(word.substr(0, word.find_first_of(":<>")))};
  if (after(':') == "yes") key.type = KeyType::kYesNo;
  if (after(':') == "16") key.type = KeyType::kUint16;
  if (after(':') == "32") key.type = KeyType::kUint32;
  if (after(':') == "64") key.type = KeyType::kUint64;
  key.first = SlurmRelease::parse(after('>')).value_or(key.first);
  key.last = SlurmRelease::parse(after('<')).value_or(key.last);
  return key;
}

}  // namespace

std::optional<SlurmRelease> SlurmRelease::parse(std::string_view text) {
  const auto parts = split(text, '.');
  const double year = parts.size() > 1 ? parse_number(parts[0]).value_or(0) : 0;
  const double month = parts.size() > 1 ? parse_number(parts[1]).value_or(0) : 0;
  if (year < 1 || year > 99 || month < 1 || month > 12) return std::nullopt;
  return SlurmRelease{static_cast<int>(year), static_cast<int>(month)};
}

std::string SlurmRelease::text() const { return fmt::format("{}.{:02}", year, month); }

KeySet::KeySet(std::string_view list) {
  for (const std::string_view word : split(list, ' ')) {
    const ConfKey key = parse_key_word(word);
    keys_.emplace(lower(key.name), key);
    names_.push_back(key.name);
  }
}

const KeySet& KeySet::of_settings() {
  static const KeySet settings(kSettingKeys);
  return settings;
}

const KeySet* KeySet::of_record(std::string_view first_key) {
  static const std::map<std::string, KeySet> records{
      {"nodename", KeySet(kNodeKeys)},         {"partitionname", KeySet(kPartitionKeys)},
      {"frontendname", KeySet(kFrontendKeys)}, {"nodeset", KeySet("Feature Nodes")},
      {"downnodes", KeySet("Reason State")},   {"poweraction", KeySet("Location Program")}};
  const auto found = records.find(lower(first_key));
  return found == records.end() ? nullptr : &found->second;
}

const ConfKey* KeySet::find(std::string_view name) const {
  const auto found = keys_.find(lower(name));
  return found == keys_.end() ? nullptr : &found->second;
}

std::string KeySet::hint(std::string_view name) const { return suggestion(name, names_); }

Result<void> check_value(const std::string& value, KeyType type) {
  const auto verdict = [](const auto& parsed) -> Result<void> {
    if (!parsed) return failure(parsed.error());
    return {};
  };
  switch (type) {
    case KeyType::kText:
      break;
    case KeyType::kYesNo:
      return verdict(parse_conf_boolean(value));
    case KeyType::kUint16:
      return verdict(parse_conf_integer(value, std::numeric_limits<std::uint16_t>::max()));
    case KeyType::kUint32:
      return verdict(parse_conf_integer(value, std::numeric_limits<std::uint32_t>::max()));
    case KeyType::kUint64:
      return verdict(parse_conf_integer(value, std::numeric_limits<std::uint64_t>::max()));
  }
  return {};
}

void check_record_keys(const ConfLine& line, SlurmConf& conf) {
  const KeySet* keys = KeySet::of_record(line.pairs[0].key);
  for (std::size_t i = 1; keys != nullptr && i < line.pairs.size(); ++i) {
    const std::string& key = line.pairs[i].key;
    if (keys->find(key) != nullptr) continue;
    if (conf.errors.size() + conf.warnings.size() >= kMostFindings) return;
    const std::string& record = KeySet::of_settings().find(line.pairs[0].key)->name;
    const std::string hint = keys->hint(key);
    const ConfPair& before = line.pairs[i - 1];
    if (before.value.ends_with(',')) {
      conf.errors.push_back(
          {line.origin, before.key,
           "the space before " + quote(key) + " ends the value; remove it, or use double quotes",
           Stage::kParser});
    } else if (!hint.empty()) {
      conf.errors.push_back(
          {line.origin, record, "unknown key " + quote(key) + hint, Stage::kParser});
    } else {
      // It may be one of an earlier or a later release, and the rest of the line can be read.
      conf.unknown_keys.insert(key);
      conf.warnings.push_back(
          {line.origin, record,
           "Slurm up to " + kNewestRelease.text() + " refuses the key " + quote(key),
           Stage::kParser});
    }
    return;
  }
}

}  // namespace priority::inline io
