type: AWS::Lambda::LayerVersion
needs:
  - {name: Zip, fixture: function-code}
id: arn:<Partition>:lambda:<Region>:<Account>:layer:(Subject|<Unique>):\d+
attributes: {LayerVersionArn: <ID>}
samples:
  - create: {Content: {S3Bucket: <Zip>, S3Key: code.zip}}
  - create:
      LayerName: <Unique>
      Description: Shared code
      LicenseInfo: MIT
      CompatibleArchitectures: [arm64]
      CompatibleRuntimes: [python3.13, python3.12]
      Content: {S3Bucket: <Zip>, S3Key: code.zip, S3ObjectVersion: <Zip.Version>, S3ObjectStorageMode: COPY}
