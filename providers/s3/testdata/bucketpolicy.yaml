type: AWS::S3::BucketPolicy
needs:
  - {name: Bucket, type: AWS::S3::Bucket}
id: <Bucket>
samples:
  - create:
      Bucket: <Bucket>
      PolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Deny, Principal: "*", Action: "s3:PutObject", Resource: <Bucket.Arn>/a/*}]
    updates:
      - PolicyDocument:
          Version: "2012-10-17"
          Statement: [{Effect: Deny, Principal: "*", Action: "s3:PutObject", Resource: <Bucket.Arn>/b/*}]
