apiVersion: krew.googlecontainertools.github.com/v1alpha2
kind: Plugin
metadata:
  name: commjob
spec:
  version: v@VERSION@
  shortDescription: Run, inspect and scale CommJobs
  description: |
    Shows which rank a distributed job waits for, with its calls and stacks.
    It also scales jobs, converts MPIJobs, PyTorchJobs and JobSets, and runs a job on this machine.
  platforms:
    - selector:
        matchLabels: {os: linux, arch: amd64}
      uri: @URI@
      sha256: @SHA256@
      files:
        - {from: commjob-@VERSION@/*, to: .}
      bin: bin/commjob
