type: AWS::SecretsManager::Secret
needs:
  - {name: Key, fixture: kms-key}
id: arn:<Partition>:secretsmanager:<Region>:<Account>:secret:[\w/-]+-\w{6}
attributes: {Id: <ID>}
samples:
  - create: {Name: app/<Unique>, SecretString: first}
    updates:
      - {Description: For the app, KmsKeyId: <Key.Arn>, SecretString: second, Tags: [{Key: team, Value: a}]}
      - SecretString: null
        GenerateSecretString:
          PasswordLength: 20
          ExcludeCharacters: '"@/'
          ExcludeLowercase: false
          ExcludeUppercase: true
          ExcludeNumbers: false
          ExcludePunctuation: true
          IncludeSpace: false
          RequireEachIncludedType: false
          SecretStringTemplate: '{"username": "app"}'
          GenerateStringKey: password
  - create: {GenerateSecretString: {}}
  - create: {GenerateSecretString: {SecretStringTemplate: '{"username": "admin"}', GenerateStringKey: password}}
gaps:
  - properties: [Description]
    reason: moto cannot remove it.
