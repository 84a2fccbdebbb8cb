# Rules to start from. docs/gates.md says how to try them, and where to upload them.

- name: log-retention
  when: resource.type == "AWS::Logs::LogGroup" && resource.action in ["create", "update", "replace"] && !has(resource.after.RetentionInDays)
  effect: warn
  message: Set RetentionInDays, or the logs are kept for ever.

# A port may be a number or text. A range given as a secret shows as ****, and could be any.
- name: no-open-ssh
  when: >
    resource.action in ["create", "update", "replace"] &&
    (resource.type == "AWS::EC2::SecurityGroupIngress" ? [resource.after] :
     resource.type == "AWS::EC2::SecurityGroup" ? resource.after.?SecurityGroupIngress.orValue([]) : []).exists(rule,
      [rule.?CidrIp.orValue(""), rule.?CidrIpv6.orValue("")].exists(range, range.endsWith("/0") || range == "****") &&
      (string(rule.IpProtocol) == "-1" ||
       string(rule.IpProtocol).lowerAscii() in ["tcp", "6"] && int(rule.FromPort) <= 22 && int(rule.ToPort) >= 22))
  effect: deny
  message: Do not open SSH to every address.

- name: public-function
  when: resource.type == "AWS::Lambda::Url" && resource.after.?AuthType.orValue("AWS_IAM") != "AWS_IAM"
  effect: approve
  message: Anyone could call this function.

- name: iam
  when: resource.type.startsWith("AWS::IAM::") && resource.action in ["create", "update", "replace"]
  effect: approve
  message: A second person reads every change to IAM.

- name: keep-data
  when: >
    resource.action in ["delete", "replace"] &&
    resource.type in ["AWS::DynamoDB::Table", "AWS::RDS::DBCluster", "AWS::RDS::DBInstance", "AWS::S3::Bucket"]
  effect: approve
  message: This can destroy data.
