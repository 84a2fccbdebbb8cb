type: AWS::Lambda::Version
needs:
  - {name: Function, fixture: unpublished-function}
id: <Function.Arn>:1
attributes: {FunctionArn: <ID>, Version: "1"}
samples:
  - create: {FunctionName: <Function>}
  - create: {FunctionName: <Function>, RuntimePolicy: {UpdateRuntimeOn: FunctionUpdate}}
  - create:
      FunctionName: <Function.Arn>
      Description: First
      CodeSha256: <Function.CodeSha256>
      ProvisionedConcurrencyConfig: {ProvisionedConcurrentExecutions: 1}
      RuntimePolicy:
        UpdateRuntimeOn: Manual
        RuntimeVersionArn: arn:<Partition>:lambda:<Region>::runtime:0000000000000000000000000000000000000000000000000000000000000000
gaps:
  - properties: [ProvisionedConcurrencyConfig]
    calls: [PutProvisionedConcurrencyConfig, GetProvisionedConcurrencyConfig, DeleteProvisionedConcurrencyConfig]
    reason: moto has no provisioned concurrency.
  - properties: [RuntimePolicy]
    calls: [PutRuntimeManagementConfig, GetRuntimeManagementConfig]
    reason: moto has no runtime management.
notOnAWS:
  - with: [ProvisionedConcurrencyConfig, RuntimeVersionArn]
    reason: A new account has no concurrency to set aside, and the runtime version is made up.
