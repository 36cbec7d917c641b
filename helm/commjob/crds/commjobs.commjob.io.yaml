# Generated from the model in crds/src/main; do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: commjobs.commjob.io
spec:
  group: commjob.io
  names:
    kind: CommJob
    plural: commjobs
    shortNames:
      - cjob
    singular: commjob
  scope: Namespaced
  versions:
    - name: v1alpha1
      schema:
        openAPIV3Schema:
          properties:
            spec:
              description: "What to run. Only runPolicy and the size of an elastic role may change while ranks run. Otherwise, and in the edit that suspends the job, so may all but successRoles and the roles' order, names, pods, ranksPerPod, spares and dependsOn."
              properties:
                collectiveTimeout:
                  default: 10m
                  description: How long a call may wait without progress before it fails and names the rank that it waited for.
                  maxLength: 32
                  type: string
                  x-kubernetes-validations:
                    - message: "must be a positive duration such as 30s, 10m or 1h30m"
                      rule: "self.matches('^([0-9]{1,5}(ms|s|m|h)){1,4}$') && duration(self) > duration('0s')"
                mpi:
                  description: Settings for MPI programs.
                  properties:
                    collectives:
                      description: "CommJob sends the program's collectives through the sidecar. Native, the default, leaves them to the image's MPI."
                      enum:
                        - CommJob
                        - Native
                      type: string
                  type: object
                nodeCheck:
                  description: "Checks the nodes before each attempt, and keeps the job off those that fail. {} turns it on with the defaults."
                  properties:
                    command:
                      description: A command that runs once in each app container. An exit code other than 0 fails the node.
                      items:
                        type: string
                        maxLength: 16384
                      maxItems: 64
                      type: array
                    failureLimit:
                      default: 3
                      description: A node that has been the first cause this many times is avoided too.
                      maximum: 2147483647
                      minimum: 1
                      type: integer
                    links:
                      default: true
                      description: "Whether the sidecars test the links between pods, to find one that is dead or ten times slower than the rest."
                      type: boolean
                    timeout:
                      default: 5m
                      description: How long the command may take.
                      maxLength: 32
                      type: string
                      x-kubernetes-validations:
                        - message: "must be a positive duration such as 30s, 10m or 1h30m"
                          rule: "self.matches('^([0-9]{1,5}(ms|s|m|h)){1,4}$') && duration(self) > duration('0s')"
                  type: object
                peerTimeout:
                  default: 10s
                  description: "The time within which a frozen sidecar, a lost node or a broken link ends the attempt. Less than 1s counts as 1s."
                  maxLength: 32
                  type: string
                  x-kubernetes-validations:
                    - message: "must be a positive duration such as 30s, 10m or 1h30m"
                      rule: "self.matches('^([0-9]{1,5}(ms|s|m|h)){1,4}$') && duration(self) > duration('0s')"
                pods:
                  description: "Replaces the pods of the role that has minPods. kubectl scale sets it, and an autoscaler needs it to be set."
                  maximum: 8192
                  minimum: 1
                  type: integer
                roles:
                  description: "The groups of identical pods. Ranks are numbered role by role, pod by pod."
                  items:
                    properties:
                      dependsOn:
                        description: The roles that this one waits for.
                        items:
                          properties:
                            name:
                              description: That role's name.
                              maxLength: 59
                              type: string
                            status:
                              description: "Ready waits until its ranks have started and its readiness probes pass. Complete waits until it has succeeded, and only then are this role's pods created."
                              enum:
                                - Complete
                                - Ready
                              type: string
                          required:
                            - name
                            - status
                          type: object
                        maxItems: 8
                        type: array
                      launch:
                        description: "PerRank, the default, runs the command once for each rank. PerPod runs it once in each pod, and it starts the ranks (torchrun, mp.spawn). Once, on the first role, runs it in the job's first pod only, and it starts the ranks in all pods (mpirun, deepspeed)."
                        enum:
                          - Once
                          - PerPod
                          - PerRank
                        type: string
                      minPods:
                        description: "Makes the role elastic: it runs with as few as this many pods while no more are to be had. Only one role can have it."
                        maximum: 8192
                        minimum: 1
                        type: integer
                      name:
                        description: The role's name. Its pods have the host names <job>-<role>-<index>.
                        maxLength: 59
                        pattern: "^[a-z0-9]([-a-z0-9]*[a-z0-9])?$"
                        type: string
                      podStep:
                        description: "With minPods, the role always runs with a multiple of this many pods."
                        maximum: 8192
                        minimum: 1
                        type: integer
                      pods:
                        description: "How many pods run ranks. With minPods it is the size to aim for, and may change at any time."
                        maximum: 8192
                        minimum: 1
                        type: integer
                      ranksPerPod:
                        description: "How many ranks each pod holds. By default one. With launch Once these are its slots, and a first role that only runs mpirun has 0."
                        maximum: 256
                        minimum: 0
                        type: integer
                      sharedMemory:
                        description: Replaces the job's sharedMemory for this role.
                        x-kubernetes-int-or-string: true
                        x-kubernetes-validations:
                          - message: "must be a quantity from 1Mi to 1Ti, such as 256Mi"
                            rule: "type(self) == int ? self >= 1048576 && self <= 1099511627776 : isQuantity(self) && !quantity(self).isLessThan(quantity('1Mi')) && !quantity(self).isGreaterThan(quantity('1Ti'))"
                        maxLength: 32
                      spares:
                        description: "How many further pods stand ready, with no rank, to take a lost pod's place."
                        maximum: 256
                        minimum: 0
                        type: integer
                      template:
                        description: "A pod template, as in a Job. Its first container is the app. restartPolicy is always Never."
                        x-kubernetes-preserve-unknown-fields: true
                        type: object
                        required:
                          - spec
                        properties:
                          spec:
                            description: The pod's spec. Fields that are not listed here reach the pod unchanged.
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                            required:
                              - containers
                            properties:
                              containers:
                                description: "The app, then any helpers. Helpers are stopped when the job ends."
                                type: array
                                x-kubernetes-validations:
                                  - rule: size(self) > 0
                                    message: "containers needs at least one container, the app"
                                items:
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                                  required:
                                    - name
                                  properties:
                                    name:
                                      type: string
                                      description: The container's name.
                                    command:
                                      type: array
                                      items:
                                        type: string
                                      description: The program to run. Without one the image's ENTRYPOINT runs once in each pod.
                      transport:
                        description: Overrides parts of the job's transport for this role.
                        properties:
                          resources:
                            additionalProperties:
                              x-kubernetes-int-or-string: true
                              maxLength: 32
                              x-kubernetes-validations:
                                - rule: "type(self) == int ? self >= 0 : isQuantity(self) && !quantity(self).isLessThan(quantity('0'))"
                                  message: "must be a quantity such as 1, 500m or 2Gi"
                            description: "Replaces the job's transport.resources for this role; {} requests none."
                            maxProperties: 16
                            type: object
                        type: object
                    required:
                      - name
                      - pods
                      - template
                    type: object
                  maxItems: 32
                  type: array
                  x-kubernetes-validations:
                    - message: roles needs at least one role
                      rule: size(self) > 0
                    - message: "roles must have different names: rename one"
                      rule: "self.all(a, self.exists_one(b, b.name == a.name))"
                    - message: a job has at most 8192 pods
                      rule: "self.map(r, r.pods + r.?spares.orValue(0)).sum() <= 8192"
                    - message: a job has at most 65536 ranks
                      rule: "self.map(r, r.pods * r.?ranksPerPod.orValue(1)).sum() <= 65536"
                    - message: "the roles' order, name, pods and ranksPerPod cannot change: create a new job, and give a role minPods to let its pods change"
                      rule: "self.map(r, r.name) == oldSelf.map(r, r.name) && self.map(r, has(r.minPods) ? 0 : r.pods) == oldSelf.map(r, has(r.minPods) ? 0 : r.pods) && self.map(r, r.?ranksPerPod.orValue(1)) == oldSelf.map(r, r.?ranksPerPod.orValue(1))"
                    - message: "the roles' spares and dependsOn cannot change: create a new job"
                      rule: "self.map(r, r.?spares.orValue(0)) == oldSelf.map(r, r.?spares.orValue(0)) && self.map(r, r.?dependsOn) == oldSelf.map(r, r.?dependsOn)"
                    - message: only one role can have minPods
                      rule: "size(self.filter(r, has(r.minPods))) <= 1"
                    - message: dependsOn must name other roles of the job
                      rule: "self.all(r, !has(r.dependsOn) || r.dependsOn.all(d, d.name != r.name && self.exists(o, o.name == d.name)))"
                    - message: "the first container needs a command to start several ranks: the launcher cannot see the image's ENTRYPOINT, so repeat it there"
                      rule: "self.all(r, size(r.template.spec.containers) == 0 || size(r.template.spec.containers[0].?command.orValue([])) > 0 || r.?ranksPerPod.orValue(1) == 1 || r.?launch.orValue('PerRank') == 'PerPod' || self[0].?launch.orValue('PerRank') == 'Once')"
                    - message: "launch Once is for the whole job: set it on the first role, and give the others Once or no launch"
                      rule: "self.all(r, !has(r.launch) || (r.launch == 'Once') == (self[0].?launch.orValue('PerRank') == 'Once'))"
                    - message: "the first container needs a command with launch Once: the launcher cannot see the image's ENTRYPOINT, so repeat it there"
                      rule: "size(self) == 0 || self[0].?launch.orValue('PerRank') != 'Once' || size(self[0].template.spec.containers) == 0 || size(self[0].template.spec.containers[0].?command.orValue([])) > 0"
                    - message: "ranksPerPod can be 0 only in a first role of one pod with launch Once, which other roles follow"
                      rule: "self.all(r, r.?ranksPerPod.orValue(1) > 0 || (r.name == self[0].name && size(self) > 1 && r.pods == 1 && !has(r.minPods) && r.?launch.orValue('PerRank') == 'Once'))"
                runPolicy:
                  default: {}
                  description: "Restarts, deadlines, suspension and clean-up."
                  properties:
                    activeDeadlineSeconds:
                      description: The job fails this long after its startTime. Resuming a suspended job resets the timer.
                      maximum: 315360000
                      minimum: 1
                      type: integer
                    backoffLimit:
                      default: 3
                      description: "How many times the job restarts after a failure. Eviction, preemption, deletion of a pod, loss of a node and suspension are not counted."
                      maximum: 2147483647
                      minimum: 0
                      type: integer
                    disruptionLimit:
                      description: The job fails if status.disruptions would exceed this. By default there is no limit.
                      maximum: 2147483647
                      minimum: 0
                      type: integer
                    fatalExitCodes:
                      description: "Exit codes of a rank that fail the job at once, with no restart. Death by signal N counts as 128 + N."
                      items:
                        type: integer
                      maxItems: 255
                      type: array
                      x-kubernetes-validations:
                        - message: exit codes are from 1 to 255
                          rule: "self.all(code, code >= 1 && code <= 255)"
                    growIntervalSeconds:
                      description: The least time from one growth of an elastic role to the next. By default 60.
                      maximum: 315360000
                      minimum: 0
                      type: integer
                    keepPods:
                      default: Always
                      description: "When the stopped pods, and so their logs, are kept after the job ends."
                      enum:
                        - Always
                        - Never
                        - OnFailure
                      type: string
                    resetAfterSeconds:
                      description: "Once an attempt has lasted this long, earlier restarts no longer count against backoffLimit. By default they always do."
                      maximum: 315360000
                      minimum: 1
                      type: integer
                    resizeWaitSeconds:
                      description: How long an elastic role that has enough pods to start or grow waits for the rest. By default 15.
                      maximum: 315360000
                      minimum: 0
                      type: integer
                    startupDeadlineSeconds:
                      description: "The job fails if an attempt is not Running after this long. By default it keeps waiting, and status.message says why."
                      maximum: 315360000
                      minimum: 1
                      type: integer
                    suspend:
                      default: false
                      description: While true the job has no pods. Running ranks get SIGTERM and their grace period; resuming starts a new attempt.
                      type: boolean
                    ttlSecondsAfterFinished:
                      description: "The job is deleted, with its pods, this long after it ends. By default it stays."
                      maximum: 2147483647
                      minimum: 0
                      type: integer
                  type: object
                scheduling:
                  description: "Gang scheduling: all pods are placed, or none."
                  properties:
                    gang:
                      description: Kueue makes the pods a pod group. Volcano adds a PodGroup and sets schedulerName.
                      enum:
                        - Kueue
                        - Volcano
                      type: string
                    queue:
                      description: "Kueue's LocalQueue, or Volcano's Queue."
                      maxLength: 63
                      pattern: "^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$"
                      type: string
                  required:
                    - gang
                  type: object
                  x-kubernetes-validations:
                    - message: "Kueue needs a queue: name a LocalQueue"
                      rule: self.gang != 'Kueue' || has(self.queue)
                sharedMemory:
                  default: 256Mi
                  description: "The size of each rank's arena, from which it allocates zero-copy buffers. It counts as the sidecar's memory."
                  x-kubernetes-int-or-string: true
                  x-kubernetes-validations:
                    - message: "must be a quantity from 1Mi to 1Ti, such as 256Mi"
                      rule: "type(self) == int ? self >= 1048576 && self <= 1099511627776 : isQuantity(self) && !quantity(self).isLessThan(quantity('1Mi')) && !quantity(self).isGreaterThan(quantity('1Ti'))"
                  maxLength: 32
                stallTimeout:
                  description: "A call that has waited this long ends the attempt, with the stall report as its cause. By default a stall ends nothing."
                  maxLength: 32
                  type: string
                  x-kubernetes-validations:
                    - message: "must be a positive duration such as 30s, 10m or 1h30m"
                      rule: "self.matches('^([0-9]{1,5}(ms|s|m|h)){1,4}$') && duration(self) > duration('0s')"
                stallWarning:
                  description: "How long a call may wait before the job is reported as Stalled. By default a minute, or a third of collectiveTimeout if that is less."
                  maxLength: 32
                  type: string
                  x-kubernetes-validations:
                    - message: "must be a positive duration such as 30s, 10m or 1h30m"
                      rule: "self.matches('^([0-9]{1,5}(ms|s|m|h)){1,4}$') && duration(self) > duration('0s')"
                successRoles:
                  description: "The job succeeds once these roles have, and the other roles are then stopped. By default all must succeed."
                  items:
                    type: string
                    maxLength: 59
                  maxItems: 32
                  type: array
                  minItems: 1
                torchBackend:
                  description: "CommJob gives our backend to a PyTorch script that asks for Gloo, or for no backend, for its CPU tensors. Native, the default, does not."
                  enum:
                    - CommJob
                    - Native
                  type: string
                transport:
                  default: {}
                  description: "How the sidecars reach each other. It covers calls through CommJob only: an app that uses NCCL keeps its own devices."
                  properties:
                    backend:
                      default: UCX
                      description: The library that moves the data.
                      enum:
                        - Libfabric
                        - UCX
                      type: string
                    claims:
                      description: Names from the template's resourceClaims that the sidecar gets.
                      items:
                        type: string
                        maxLength: 253
                      maxItems: 16
                      type: array
                    devices:
                      description: "The devices that may carry data, such as mlx5_0:1. By default, all that the sidecar sees."
                      items:
                        type: string
                        maxLength: 253
                      maxItems: 16
                      type: array
                    env:
                      additionalProperties:
                        type: string
                      description: UCX_* and FI_* variables for the sidecar. They override CommJob's own settings.
                      maxProperties: 64
                      type: object
                      x-kubernetes-validations:
                        - message: "only UCX_* and FI_* variables can be set here: put others in the template"
                          rule: "self.all(name, name.startsWith('UCX_') || name.startsWith('FI_'))"
                    interfaceName:
                      description: "The network interface on which peers connect. By default the pod's own address, or net1 when networks is set."
                      maxLength: 15
                      type: string
                    lockMemory:
                      default: false
                      description: "Whether the sidecar runs as root with IPC_LOCK and no other capability, so that it can register its arenas on nodes whose container runtime limits locked memory. Only the privileged Pod Security level allows it."
                      type: boolean
                    networks:
                      description: "Multus networks to attach, each as name or namespace/name."
                      items:
                        type: string
                        maxLength: 253
                      maxItems: 16
                      type: array
                    rdma:
                      default: Preferred
                      description: Required fails the job rather than use TCP. Preferred falls back to TCP and sets the Degraded condition. Disabled never touches an RDMA device.
                      enum:
                        - Disabled
                        - Preferred
                        - Required
                      type: string
                    resources:
                      additionalProperties:
                        x-kubernetes-int-or-string: true
                        maxLength: 32
                        x-kubernetes-validations:
                          - rule: "type(self) == int ? self >= 0 : isQuantity(self) && !quantity(self).isLessThan(quantity('0'))"
                            message: "must be a quantity such as 1, 500m or 2Gi"
                      description: "Resources for the sidecar alone, as both request and limit: a device such as rdma/hca, or huge pages. cpu and memory replace the chart's values; the arenas are added to memory."
                      maxProperties: 16
                      type: object
                    sameNodeMemory:
                      default: false
                      description: "Whether sidecars on one node move data through memory. It sets hostIPC and hostPID and lifts the sidecar's seccomp profile, which only the privileged Pod Security level allows."
                      type: boolean
                  type: object
              required:
                - roles
              type: object
              x-kubernetes-validations:
                - message: only a job that has a role with minPods can be scaled
                  rule: "!has(self.pods) || self.roles.exists(r, has(r.minPods))"
                - message: "pods must be at least minPods, and both must be multiples of podStep"
                  rule: "self.roles.all(r, !has(r.minPods) || (self.?pods.orValue(r.pods) >= r.minPods && self.?pods.orValue(r.pods) % r.?podStep.orValue(1) == 0 && r.minPods % r.?podStep.orValue(1) == 0))"
                - message: a job has at most 8192 pods and 65536 ranks
                  rule: "!has(self.pods) || self.roles.map(r, (has(r.minPods) ? self.pods : r.pods) + r.?spares.orValue(0)).sum() <= 8192 && self.roles.map(r, (has(r.minPods) ? self.pods : r.pods) * r.?ranksPerPod.orValue(1)).sum() <= 65536"
                - message: "spec.pods replaces the role's pods: change that, or remove it"
                  rule: "!has(self.pods) || self.pods != oldSelf.?pods.orValue(0) || self.roles.map(r, r.pods) == oldSelf.roles.map(r, r.pods)"
                - message: "Kueue admits one fixed group of pods, so the job can have no minPods and no dependsOn with status Complete"
                  rule: "!has(self.scheduling) || self.scheduling.gang != 'Kueue' || self.roles.all(r, !has(r.minPods) && (!has(r.dependsOn) || r.dependsOn.all(d, d.status != 'Complete')))"
                - message: successRoles must name roles of the job
                  rule: "!has(self.successRoles) || self.successRoles.all(name, self.roles.exists(r, r.name == name))"
                - message: "with launch Once one command runs the whole job, so it can have no dependsOn and no successRoles"
                  rule: "!self.roles.exists(r, r.?launch.orValue('PerRank') == 'Once') || !has(self.successRoles) && !self.roles.exists(r, has(r.dependsOn))"
                - message: "each role's first container needs a command in a job with minPods, spares, dependsOn, successRoles, nodeCheck or torchBackend: repeat the image's ENTRYPOINT there"
                  rule: "!(has(self.successRoles) || has(self.nodeCheck) || self.?torchBackend.orValue('Native') == 'CommJob' || self.roles.exists(r, has(r.minPods) || r.?spares.orValue(0) > 0 || has(r.dependsOn))) || self.roles.exists(r, r.?launch.orValue('PerRank') == 'Once') || self.roles.all(r, size(r.template.spec.containers) == 0 || size(r.template.spec.containers[0].?command.orValue([])) > 0)"
            status:
              description: What the operator last observed and decided.
              properties:
                assigned:
                  description: "What the operator chose for this job's pods, so that a replacement matches the others after an upgrade."
                  properties:
                    firstHostPort:
                      description: "With hostNetwork, the first of the job's block of 16 host ports."
                      type: integer
                    minPodAttempt:
                      description: "Pods created for an earlier attempt hold a Secret that was deleted, so they join no further attempt."
                      type: integer
                    provisional:
                      description: "True until the job first starts. Until then, pods that cannot start take new settings of the chart."
                      type: boolean
                    sidecar:
                      description: The chart's other settings for the sidecar.
                      properties:
                        cpuLimit:
                          description: The least CPU limit.
                          type: string
                        cpuRequest:
                          description: The least CPU request.
                          type: string
                        memory:
                          description: The memory beside the shared volume.
                          type: string
                        pullPolicy:
                          description: The image's pull policy.
                          type: string
                        pullSecrets:
                          description: The image's pull secrets.
                          items:
                            type: string
                          type: array
                      required:
                        - cpuLimit
                        - cpuRequest
                        - memory
                        - pullPolicy
                        - pullSecrets
                      type: object
                    sidecarImage:
                      description: The sidecar's image.
                      type: string
                  required:
                    - sidecarImage
                  type: object
                attempt:
                  description: "The current attempt, from 0. Ranks see it as COMMJOB_ATTEMPT."
                  type: integer
                attemptStartTime:
                  description: When the current attempt began. During a back-off it is in the future.
                  type: string
                  format: date-time
                completionTime:
                  description: When the job succeeded or failed.
                  type: string
                  format: date-time
                conditions:
                  description: "Running, Succeeded, Failed, Suspended, Stalled, Degraded, SeparateWorlds and ResourceMissing."
                  items:
                    properties:
                      lastTransitionTime:
                        description: When the status last changed.
                        type: string
                        format: date-time
                      message:
                        description: "Why, in a sentence."
                        type: string
                      observedGeneration:
                        description: The generation of the spec that this condition was computed from.
                        type: integer
                      reason:
                        description: "Why, in one word."
                        type: string
                      status:
                        description: True or False.
                        type: string
                      type:
                        description: The condition's name.
                        type: string
                    required:
                      - lastTransitionTime
                      - message
                      - reason
                      - status
                      - type
                    type: object
                  type: array
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys:
                    - type
                disruptions:
                  description: "The restarts in a row that the cluster caused, such as by eviction or the loss of a node. An attempt that lasts ten minutes ends the row."
                  type: integer
                lastFailure:
                  description: The first cause of the latest attempt that ended early.
                  properties:
                    attempt:
                      description: The attempt that ended.
                      type: integer
                    exitCode:
                      description: "Its exit code, or 128 + N for signal N."
                      type: integer
                    message:
                      description: "What happened, with the rank's last lines of stderr where there are any."
                      type: string
                    pod:
                      description: The pod at fault.
                      type: string
                    rank:
                      description: The rank at fault.
                      type: integer
                    reason:
                      description: The kind of cause.
                      type: string
                    time:
                      description: When the operator learned of it.
                      type: string
                      format: date-time
                  required:
                    - message
                    - reason
                    - time
                  type: object
                membership:
                  description: "Which pods run ranks, in a job with minPods, spares, dependsOn or successRoles."
                  properties:
                    completedRoles:
                      description: "The roles that have finished, and do not run again."
                      items:
                        type: string
                      type: array
                    lastGrowthTime:
                      description: When the elastic role last grew.
                      type: string
                      format: date-time
                    members:
                      description: "Their commjob.io/pod-index labels in the order of their ranks, such as 0,4,2-3."
                      type: string
                    pods:
                      description: How many of them belong to the elastic role.
                      type: integer
                    replacements:
                      description: "Counts pods without ranks that were replaced, so that each has a new name."
                      type: integer
                    selector:
                      description: "The label selector of the elastic role's pods, for autoscalers."
                      type: string
                    waitingSince:
                      description: "Since when the elastic role has had enough pods to start or grow, but not all."
                      type: string
                      format: date-time
                  required:
                    - members
                  type: object
                message:
                  description: "Why the job is in this phase, naming the rank or pod concerned."
                  type: string
                mpi:
                  description: "Which way the collectives went, once a job with mpi.collectives CommJob has succeeded."
                  properties:
                    libraryBytes:
                      description: The bytes of the collectives that the image's MPI ran.
                      type: integer
                    sidecarBytes:
                      description: The bytes of the collectives that the sidecars ran.
                      type: integer
                  type: object
                nodes:
                  description: "With nodeCheck, up to 64 nodes that have been the first cause of a failure."
                  items:
                    properties:
                      avoided:
                        description: Whether the job keeps off it.
                        type: boolean
                      failures:
                        description: How often it was the first cause.
                        type: integer
                      message:
                        description: Its latest failure.
                        type: string
                      name:
                        description: The node's name.
                        type: string
                    required:
                      - message
                      - name
                    type: object
                  type: array
                observedGeneration:
                  description: The generation of the spec that this status was computed from.
                  type: integer
                phase:
                  description: The job's phase. Succeeded and Failed never change.
                  enum:
                    - Failed
                    - Pending
                    - Restarting
                    - Running
                    - Starting
                    - Succeeded
                    - Suspended
                  type: string
                ranks:
                  description: The world size.
                  type: integer
                reason:
                  description: "Why the job is in this phase, in one word."
                  type: string
                restarts:
                  description: The restarts that count against backoffLimit.
                  type: integer
                roles:
                  description: "The pods of each role, counted by state."
                  items:
                    properties:
                      failed:
                        description: Pods that ended in any other way.
                        type: integer
                      name:
                        description: The role's name.
                        type: string
                      pending:
                        description: Pods whose app container has not started.
                        type: integer
                      running:
                        description: Pods whose app container is running.
                        type: integer
                      succeeded:
                        description: Pods whose app container exited with 0.
                        type: integer
                    required:
                      - name
                    type: object
                  type: array
                startTime:
                  description: "When the job was first seen unsuspended, or last resumed."
                  type: string
                  format: date-time
                transport:
                  description: "The transports and devices in use between pods, such as tcp/eth0."
                  type: string
                warning:
                  description: "Those of the conditions Stalled, Degraded, SeparateWorlds and ResourceMissing that hold."
                  type: string
              type: object
          required:
            - spec
          type: object
          x-kubernetes-validations:
            - message: "shorten the job's name or the role's name: the host name <job>-<role>-<pod index> must be at most 63 characters"
              rule: "self.spec.roles.all(r, size(self.metadata.name) + size(r.name) + size(string(r.pods - 1)) + 2 <= 63)"
            - message: "shorten the job's name or the role's name: with minPods or spares they must have at most 57 characters together"
              rule: "self.spec.roles.all(r, !has(r.minPods) && !has(r.spares) || size(self.metadata.name) + size(r.name) + 6 <= 63)"
            - message: "successRoles cannot change: create a new job"
              rule: "[self.spec.?successRoles] == [oldSelf.spec.?successRoles]"
            - message: "the job's name must start with a letter and hold no dot, because it names a Service"
              rule: "self.metadata.name.matches('^[a-z]([-a-z0-9]*[a-z0-9])?$')"
            - message: "only runPolicy and the size of an elastic role can change while ranks run or once the job has ended: set runPolicy.suspend, in this edit or before it, or create a new job"
              rule: "self.spec.runPolicy.suspend || oldSelf.spec.runPolicy.suspend || oldSelf.?status.?phase.orValue('Pending') in ['Pending', 'Suspended', 'Restarting'] || self.spec.roles.map(r, r.template) == oldSelf.spec.roles.map(r, r.template) && self.spec.roles.map(r, r.?launch.orValue('PerRank')) == oldSelf.spec.roles.map(r, r.?launch.orValue('PerRank')) && self.spec.roles.map(r, r.?sharedMemory) == oldSelf.spec.roles.map(r, r.?sharedMemory) && self.spec.roles.map(r, r.?transport) == oldSelf.spec.roles.map(r, r.?transport) && self.spec.transport == oldSelf.spec.transport && self.spec.sharedMemory == oldSelf.spec.sharedMemory && self.spec.collectiveTimeout == oldSelf.spec.collectiveTimeout && self.spec.peerTimeout == oldSelf.spec.peerTimeout && [self.spec.?stallWarning] == [oldSelf.spec.?stallWarning] && [self.spec.?scheduling] == [oldSelf.spec.?scheduling] && [self.spec.?mpi] == [oldSelf.spec.?mpi] && [self.spec.?stallTimeout] == [oldSelf.spec.?stallTimeout] && [self.spec.?torchBackend] == [oldSelf.spec.?torchBackend] && [self.spec.?nodeCheck] == [oldSelf.spec.?nodeCheck]"
          description: A set of pods whose processes call collectives through a sidecar.
      served: true
      storage: true
      subresources:
        status: {}
        scale:
          specReplicasPath: .spec.pods
          statusReplicasPath: .status.membership.pods
          labelSelectorPath: .status.membership.selector
      additionalPrinterColumns:
        - name: Phase
          type: string
          jsonPath: .status.phase
        - name: Reason
          type: string
          jsonPath: .status.reason
        - name: Ranks
          type: integer
          jsonPath: .status.ranks
        - name: Restarts
          type: integer
          jsonPath: .status.restarts
        - name: Transport
          type: string
          jsonPath: .status.transport
        - name: Warning
          type: string
          jsonPath: .status.warning
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
        - name: Attempt
          type: integer
          jsonPath: .status.attempt
          priority: 1
        - name: Message
          type: string
          jsonPath: .status.message
          priority: 1
