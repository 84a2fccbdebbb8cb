type: AWS::Route53::HostedZone
needs:
  - {name: One, type: AWS::EC2::VPC, properties: {CidrBlock: 10.1.0.0/16}}
  - {name: Two, type: AWS::EC2::VPC, properties: {CidrBlock: 10.2.0.0/16}}
  - {name: Log, type: AWS::Logs::LogGroup}
id: \w+
attributes:
  Id: <ID>
  NameServers: (ns-.+)?
  HostedZoneFeatures.ChangeHistory: "" # It belongs to a property that is left to Cloud Control.
samples:
  - create: {Name: <Unique>.test}
    updates:
      - HostedZoneConfig: {Comment: The shop}
        QueryLoggingConfig: {CloudWatchLogsLogGroupArn: <Log.Arn>}
        HostedZoneTags: [{Key: team, Value: shop}]
  - create: {Name: <Unique>.internal., HostedZoneConfig: {Comment: Inside}, VPCs: [{VPCId: <One>, VPCRegion: <Region>}]}
    updates:
      - VPCs: [{VPCId: <Two>, VPCRegion: <Region>}, {VPCId: <One>, VPCRegion: <Region>}]
      - VPCs: [{VPCId: <Two>, VPCRegion: <Region>}]
kept:
  VPCs: A private zone cannot become public.
