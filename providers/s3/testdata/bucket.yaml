type: AWS::S3::Bucket
needs:
  - {name: Other, type: AWS::S3::Bucket, properties: {VersioningConfiguration: {Status: Enabled}, OwnershipControls: {Rules: [{ObjectOwnership: ObjectWriter}]}, AccessControl: LogDeliveryWrite}}
id: '[a-z0-9-]{3,63}'
attributes:
  Arn: arn:<Partition>:s3:::<ID>
  DomainName: <ID>\.s3\.amazonaws\.com
  RegionalDomainName: <ID>\.s3\.<Region>\.amazonaws\.com
  DualStackDomainName: <ID>\.s3\.dualstack\.<Region>\.amazonaws\.com
  WebsiteURL: http://<ID>\.s3-website[.-]<Region>\.amazonaws\.com
  # These go with properties that only Cloud Control handles.
  MetadataConfiguration.Destination: ""
  MetadataConfiguration.AnnotationTableConfiguration.TableArn: ""
  MetadataConfiguration.AnnotationTableConfiguration.TableName: ""
  MetadataConfiguration.InventoryTableConfiguration.TableArn: ""
  MetadataConfiguration.InventoryTableConfiguration.TableName: ""
  MetadataConfiguration.JournalTableConfiguration.TableArn: ""
  MetadataConfiguration.JournalTableConfiguration.TableName: ""
  MetadataTableConfiguration.S3TablesDestination.TableArn: ""
  MetadataTableConfiguration.S3TablesDestination.TableNamespace: ""
samples:
  - create: {BucketName: <Unique>}
    updates:
      - AccessControl: LogDeliveryWrite
        OwnershipControls: {Rules: [{ObjectOwnership: ObjectWriter}]}
        PublicAccessBlockConfiguration: {BlockPublicAcls: true, BlockPublicPolicy: false, IgnorePublicAcls: true, RestrictPublicBuckets: "false"}
        BucketEncryption:
          ServerSideEncryptionConfiguration:
            - ServerSideEncryptionByDefault: {SSEAlgorithm: "aws:kms", KMSMasterKeyID: alias/aws/s3}
              BucketKeyEnabled: true
              BlockedEncryptionTypes: {EncryptionType: [SSE-C]}
        LoggingConfiguration:
          {DestinationBucketName: <Other>, LogFilePrefix: logs/, TargetObjectKeyFormat: {PartitionedPrefix: {PartitionDateSource: EventTime}}}
        VersioningConfiguration: {Status: Enabled}
        LifecycleConfiguration:
          TransitionDefaultMinimumObjectSize: varies_by_storage_class
          Rules:
            - Id: cool
              Status: Enabled
              Prefix: a/
              TagFilters: [{Key: k, Value: v}]
              ObjectSizeGreaterThan: "10"
              ObjectSizeLessThan: "1000000"
              ExpirationInDays: 400
              Transitions: [{StorageClass: GLACIER, TransitionInDays: 90}]
              NoncurrentVersionExpiration: {NoncurrentDays: 200, NewerNoncurrentVersions: 2}
              NoncurrentVersionTransitions: [{StorageClass: GLACIER, TransitionInDays: 30, NewerNoncurrentVersions: 1}]
            - Id: dated
              Status: Disabled
              Prefix: b/
              ExpirationDate: "2041-01-01T00:00:00.000Z"
              Transitions: [{StorageClass: GLACIER, TransitionDate: "2040-01-01T00:00:00Z"}]
            - Status: Enabled
              ExpiredObjectDeleteMarker: true
              NoncurrentVersionExpirationInDays: 5
              AbortIncompleteMultipartUpload: {DaysAfterInitiation: 7}
        ReplicationConfiguration:
          Role: &role arn:<Partition>:iam::<Account>:role/replicate
          Rules:
            - Id: all
              Status: Enabled
              Priority: 1
              Filter: {Prefix: a/}
              DeleteMarkerReplication: {Status: Enabled}
              SourceSelectionCriteria: {ReplicaModifications: {Status: Enabled}, SseKmsEncryptedObjects: {Status: Enabled}}
              Destination:
                Bucket: <Other.Arn>
                Account: <Account>
                StorageClass: STANDARD_IA
                AccessControlTranslation: {Owner: Destination}
                EncryptionConfiguration: {ReplicaKmsKeyID: "arn:<Partition>:kms:<Region>:<Account>:key/k"}
                Metrics: {Status: Enabled, EventThreshold: {Minutes: 15}}
                ReplicationTime: {Status: Enabled, Time: {Minutes: 15}}
            - {Status: Enabled, Priority: 2, Filter: {TagFilter: {Key: k, Value: v}}, Destination: {Bucket: <Other.Arn>}}
            - {Status: Enabled, Priority: 3, Filter: {And: {Prefix: b/, TagFilters: [{Key: k, Value: v}]}}, Destination: {Bucket: <Other.Arn>}}
        NotificationConfiguration:
          EventBridgeConfiguration: {EventBridgeEnabled: true}
          LambdaConfigurations:
            - {Event: "s3:ObjectCreated:*", Function: "arn:<Partition>:lambda:<Region>:<Account>:function:f", Filter: {S3Key: {Rules: [{Name: prefix, Value: a/}]}}}
          QueueConfigurations:
            - {Event: "s3:ObjectCreated:*", Queue: "arn:<Partition>:sqs:<Region>:<Account>:q", Filter: {S3Key: {Rules: [{Name: prefix, Value: b/}]}}}
          TopicConfigurations:
            - {Event: "s3:ObjectRemoved:*", Topic: "arn:<Partition>:sns:<Region>:<Account>:t", Filter: {S3Key: {Rules: [{Name: suffix, Value: .png}]}}}
        CorsConfiguration:
          CorsRules: [{Id: web, AllowedMethods: [GET, PUT], AllowedOrigins: ["*"], AllowedHeaders: ["*"], ExposedHeaders: [ETag], MaxAge: 60}]
        WebsiteConfiguration:
          IndexDocument: index.html
          ErrorDocument: error.html
          RoutingRules:
            - RoutingRuleCondition: {KeyPrefixEquals: old/, HttpErrorCodeReturnedEquals: 404}
              RedirectRule: {HostName: example.com, HttpRedirectCode: 301, Protocol: https, ReplaceKeyPrefixWith: new/}
            - RedirectRule: {ReplaceKeyWith: gone.html}
        AccelerateConfiguration: {AccelerationStatus: Enabled}
        Tags: [{Key: team, Value: a}, {Key: app, Value: b}]
      - VersioningConfiguration: {Status: Enabled}
        LoggingConfiguration: {DestinationBucketName: <Other>, TargetObjectKeyFormat: {SimplePrefix: {}}}
        ReplicationConfiguration: {Role: *role, Rules: [{Status: Enabled, Prefix: c/, Destination: {Bucket: <Other.Arn>}}]}
        WebsiteConfiguration: {RedirectAllRequestsTo: {HostName: example.com, Protocol: https}}
        Tags: [{Key: team, Value: c}]
  - create: {ObjectLockEnabled: true}
    updates:
      - ObjectLockConfiguration: {ObjectLockEnabled: Enabled, Rule: {DefaultRetention: {Mode: GOVERNANCE, Days: 1}}}
      - ObjectLockConfiguration: {ObjectLockEnabled: Enabled, Rule: {DefaultRetention: {Mode: GOVERNANCE, Years: 1}}}
kept:
  ObjectLockConfiguration.ObjectLockEnabled: It has one value, which is always sent.
  ObjectLockEnabled: S3 cannot turn it off, and moto cannot turn it on later.
gaps:
  - reason: moto drops the tags of CreateBucket, so the test puts them on the bucket as S3 would.
  - properties:
      - BucketEncryption.ServerSideEncryptionConfiguration.BlockedEncryptionTypes
      - LifecycleConfiguration.Rules.NoncurrentVersionExpiration.NewerNoncurrentVersions
      - LifecycleConfiguration.Rules.ObjectSizeGreaterThan
      - LifecycleConfiguration.Rules.ObjectSizeLessThan
      - LifecycleConfiguration.TransitionDefaultMinimumObjectSize
      - LoggingConfiguration.TargetObjectKeyFormat
      - NotificationConfiguration.EventBridgeConfiguration
      - ReplicationConfiguration.Rules.DeleteMarkerReplication
      - ReplicationConfiguration.Rules.Destination
      - ReplicationConfiguration.Rules.Filter
      - ReplicationConfiguration.Rules.Prefix
      - ReplicationConfiguration.Rules.SourceSelectionCriteria
    reason: moto does not keep them.
notOnAWS:
  - with: [role/replicate]
    reason: The role, the key and the targets of notifications do not exist.
