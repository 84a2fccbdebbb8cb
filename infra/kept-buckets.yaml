# What an uninstall keeps. Import these into a new stack, then install over it: docs/install.md has the commands.
# An import changes no resource, and the install that follows sets every property.
Parameters:
  Name:
    Type: String
Resources:
  UploadBucket:
    Type: AWS::S3::Bucket
    DeletionPolicy: Retain
    UpdateReplacePolicy: Retain
    Properties:
      BucketName: !Sub ${Name}-${AWS::AccountId}-${AWS::Region}
      VersioningConfiguration: {Status: Enabled}
      PublicAccessBlockConfiguration: {BlockPublicAcls: true, BlockPublicPolicy: true, IgnorePublicAcls: true, RestrictPublicBuckets: true}
  StateBucket:
    Type: AWS::S3::Bucket
    DeletionPolicy: Retain
    UpdateReplacePolicy: Retain
    Properties:
      BucketName: !Sub ${Name}-${AWS::AccountId}-${AWS::Region}-state
      VersioningConfiguration: {Status: Enabled}
      PublicAccessBlockConfiguration: {BlockPublicAcls: true, BlockPublicPolicy: true, IgnorePublicAcls: true, RestrictPublicBuckets: true}
  # An install that fails rolls back to these two, so they keep uploads and secrets unreadable until one succeeds.
  UploadBucketPolicy:
    Type: AWS::S3::BucketPolicy
    DeletionPolicy: Retain
    UpdateReplacePolicy: Retain
    Properties:
      Bucket: !Ref UploadBucket
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - {Effect: Deny, Principal: "*", Action: ["s3:GetObject", "s3:GetObjectVersion"], Resource: !Sub "${UploadBucket.Arn}/*"}
  StateBucketPolicy:
    Type: AWS::S3::BucketPolicy
    DeletionPolicy: Retain
    UpdateReplacePolicy: Retain
    Properties:
      Bucket: !Ref StateBucket
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - {Effect: Deny, Principal: "*", Action: ["s3:GetObject", "s3:GetObjectVersion"], Resource: !Sub "${StateBucket.Arn}/sealed/*"}
