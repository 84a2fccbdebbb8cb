type: AWS::Lambda::Alias
needs:
  - {name: Function, fixture: versioned-function}
id: <Function.Arn>:live
attributes: {AliasArn: <ID>}
samples:
  - create: {FunctionName: <Function>, Name: live, FunctionVersion: "1"}
    updates:
      - FunctionVersion: "2"
        Description: Takes orders
        RoutingConfig: {AdditionalVersionWeights: [{FunctionVersion: "1", FunctionWeight: 0.25}]}
        ProvisionedConcurrencyConfig: {ProvisionedConcurrentExecutions: 1}
      - {FunctionVersion: "1", RoutingConfig: {AdditionalVersionWeights: [{FunctionVersion: "2", FunctionWeight: 0.5}]}}
gaps:
  - properties: [ProvisionedConcurrencyConfig]
    calls: [PutProvisionedConcurrencyConfig, GetProvisionedConcurrencyConfig, DeleteProvisionedConcurrencyConfig]
    reason: moto has no provisioned concurrency.
notOnAWS:
  - with: [ProvisionedConcurrencyConfig]
    reason: A new account has no concurrency to set aside.
