package infra

import (
	"strings"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awss3"
	"github.com/aws/jsii-runtime-go"

	"updraft/events"
)

// journalDays outlasts the longest execution, a year, with five weeks left in which to settle it.
const journalDays = 400

type lifecycleRule = awss3.CfnBucket_RuleProperty

func (s *stack) addBuckets() []awscdk.CfnResource {
	// Nothing under artifacts/ expires: a rollback deploys earlier code again, perhaps by its version id.
	uploadRules := []*lifecycleRule{expire("reports/"+events.InvalidStack+"/", retentionDays())}
	for _, prefix := range append(actionPrefixes(), "templates/", "reports/") {
		uploadRules = append(uploadRules, expireOldVersions(prefix, retentionDays()))
	}
	upload, uploadPolicy := s.addBucket("UploadBucket", uploadBucket, uploadRules,
		// Uploads may hold NoEcho values, and a template must not start a run.
		deny("s3:*", under(uploads, actionPrefixes()...)...).to("*").where("aws:PrincipalArn", "ArnEquals", accountRoles()...),
	)
	upload.SetNotificationConfiguration(&awss3.CfnBucket_NotificationConfigurationProperty{
		EventBridgeConfiguration: &awss3.CfnBucket_EventBridgeConfigurationProperty{EventBridgeEnabled: true},
	})

	_, statePolicy := s.addBucket("StateBucket", stateBucket,
		[]*lifecycleRule{
			expire("runs/", jsii.Number(journalDays)),
			expire("sealed/runs/", jsii.Number(journalDays)),
			expireOldVersions("", retentionDays()),
			// These are listed often, and every deleted marker slows a listing until it is gone.
			expireOldVersions("locks/", jsii.Number(1)),
			expireOldVersions("queue/", jsii.Number(1)),
		},
		deny("s3:*", state, state+"/*").to("*").where("aws:PrincipalArn", "ArnEquals", accountRoles()...),
		deny("s3:GetObject s3:GetObjectVersion", under(state, "sealed/")...).to("*").where("aws:PrincipalArn", "ArnNotEquals", runRoles()...),
	)
	return []awscdk.CfnResource{uploadPolicy, statePolicy}
}

// addBucket adds a private, versioned, encrypted, TLS-only bucket that outlives the stack, and so does its policy.
func (s *stack) addBucket(id, name string, rules []*lifecycleRule, policy ...statement) (awss3.CfnBucket, awss3.CfnBucketPolicy) {
	rules = append(rules, &lifecycleRule{
		Id: jsii.String("tidy"), Status: jsii.String("Enabled"), ExpiredObjectDeleteMarker: true,
		AbortIncompleteMultipartUpload: &awss3.CfnBucket_AbortIncompleteMultipartUploadProperty{DaysAfterInitiation: jsii.Number(7)},
	})
	bucket := awss3.NewCfnBucket(s.Stack, &id, &awss3.CfnBucketProps{
		BucketName:              sub(name),
		VersioningConfiguration: &awss3.CfnBucket_VersioningConfigurationProperty{Status: jsii.String("Enabled")},
		PublicAccessBlockConfiguration: &awss3.CfnBucket_PublicAccessBlockConfigurationProperty{
			BlockPublicAcls: true, BlockPublicPolicy: true, IgnorePublicAcls: true, RestrictPublicBuckets: true,
		},
		OwnershipControls: &awss3.CfnBucket_OwnershipControlsProperty{
			Rules: []any{&awss3.CfnBucket_OwnershipControlsRuleProperty{ObjectOwnership: jsii.String("BucketOwnerEnforced")}},
		},
		BucketEncryption: &awss3.CfnBucket_BucketEncryptionProperty{
			ServerSideEncryptionConfiguration: []any{&awss3.CfnBucket_ServerSideEncryptionRuleProperty{
				BucketKeyEnabled: true,
				ServerSideEncryptionByDefault: &awss3.CfnBucket_ServerSideEncryptionByDefaultProperty{
					SseAlgorithm:   when(noKey, jsii.String("AES256"), jsii.String("aws:kms")),
					KmsMasterKeyId: when(noKey, awscdk.Aws_NO_VALUE(), sub("${KmsKeyArn}")),
				},
			}},
		},
		LifecycleConfiguration: &awss3.CfnBucket_LifecycleConfigurationProperty{Rules: rules},
	})
	waive(bucket, waiver{rule: "S1", reason: "Access logs need a third bucket, and would get a line for every journal write. " +
		"Versions and run reports record what was deployed; CloudTrail data events add who read or wrote."})

	arn := "${" + id + ".Arn}"
	bucketPolicy := awss3.NewCfnBucketPolicy(s.Stack, jsii.String(id+"Policy"), &awss3.CfnBucketPolicyProps{
		Bucket:         bucket.Ref(),
		PolicyDocument: document(append(policy, tlsOnly("s3:*", arn, arn+"/*"))...),
	})
	for _, r := range []awscdk.CfnResource{bucket, bucketPolicy} {
		// A first install that fails leaves nothing in the way of the next.
		r.CfnOptions().SetDeletionPolicy(awscdk.CfnDeletionPolicy_RETAIN_EXCEPT_ON_CREATE)
		r.CfnOptions().SetUpdateReplacePolicy(awscdk.CfnDeletionPolicy_RETAIN)
	}
	return bucket, bucketPolicy
}

func expire(prefix string, days *float64) *lifecycleRule {
	rule := ruleFor("expire", prefix)
	rule.ExpirationInDays = days
	return rule
}

func expireOldVersions(prefix string, days *float64) *lifecycleRule {
	rule := ruleFor("old-versions", prefix)
	rule.NoncurrentVersionExpiration = &awss3.CfnBucket_NoncurrentVersionExpirationProperty{NoncurrentDays: days}
	return rule
}

func ruleFor(purpose, prefix string) *lifecycleRule {
	rule := &lifecycleRule{Id: jsii.String(strings.Trim(purpose+" "+prefix, " /")), Status: jsii.String("Enabled")}
	if prefix != "" {
		rule.Prefix = &prefix
	}
	return rule
}
