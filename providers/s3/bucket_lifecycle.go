package s3

import (
	"errors"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"updraft/providers/internal/kit"
)

type lifecycle struct {
	Rules                              []lifecycleRule `cfn:",required"`
	TransitionDefaultMinimumObjectSize string          `cfn:",computed"`
}

type lifecycleRule struct {
	status
	ID                             string `cfn:"Id,computed"`
	AbortIncompleteMultipartUpload *struct {
		DaysAfterInitiation *int32 `cfn:",required"`
	}
	NoncurrentVersionExpiration  *noncurrentExpiration
	NoncurrentVersionTransitions []struct {
		StorageClass            storageClass `cfn:",required"`
		TransitionInDays        *int32       `cfn:",required" sdk:"NoncurrentDays"`
		NewerNoncurrentVersions *int32
	} `by:"StorageClass"`
	Transitions []struct {
		StorageClass     storageClass  `cfn:",required"`
		TransitionInDays *int32        `sdk:"Days"`
		TransitionDate   kit.Timestamp `sdk:"Date"`
	} `by:"StorageClass"`

	// The API has the rest in its Expiration and its Filter.
	ExpirationInDays                  *int32
	ExpirationDate                    kit.Timestamp
	ExpiredObjectDeleteMarker         *bool `default:"false"`
	NoncurrentVersionExpirationInDays *int32
	Prefix                            string      `sdk:"-"`
	TagFilters                        []tagFilter `by:"Key"`
	ObjectSizeGreaterThan             *int64
	ObjectSizeLessThan                *int64
}

// storageClass is a transition's. CloudFormation also takes oldGlacier, which S3 does not.
type storageClass string

const oldGlacier = "Glacier"

// respell changes one spelling of a storage class to another, in place.
func (r lifecycleRule) respell(from, to storageClass) {
	for i := range r.Transitions {
		if r.Transitions[i].StorageClass == from {
			r.Transitions[i].StorageClass = to
		}
	}
	for i := range r.NoncurrentVersionTransitions {
		if r.NoncurrentVersionTransitions[i].StorageClass == from {
			r.NoncurrentVersionTransitions[i].StorageClass = to
		}
	}
}

type noncurrentExpiration struct {
	NoncurrentDays          *int32 `cfn:",required"`
	NewerNoncurrentVersions *int32
}

func (l *lifecycle) validate() error {
	for _, rule := range kit.Or(l, lifecycle{}).Rules {
		if rule.NoncurrentVersionExpiration != nil && rule.NoncurrentVersionExpirationInDays != nil {
			return errors.New("a lifecycle rule may have only one of NoncurrentVersionExpiration and NoncurrentVersionExpirationInDays")
		}
	}
	return nil
}

func (r lifecycleRule) request() types.LifecycleRule {
	r.respell(oldGlacier, storageClass(types.TransitionStorageClassGlacier))
	rule := kit.To[types.LifecycleRule](r)
	if days := r.NoncurrentVersionExpirationInDays; days != nil {
		rule.NoncurrentVersionExpiration = &types.NoncurrentVersionExpiration{NoncurrentDays: days}
	}
	// S3 refuses the marker's setting beside a date or days, even when it is false.
	rule.Expiration = kit.Optional(types.LifecycleExpiration{
		Days: r.ExpirationInDays, Date: kit.To[*time.Time](r.ExpirationDate),
		ExpiredObjectDeleteMarker: kit.Optional(aws.ToBool(r.ExpiredObjectDeleteMarker)),
	})
	rule.Filter = r.filter()
	return rule
}

// filter has And for several conditions, and only then.
func (r lifecycleRule) filter() *types.LifecycleRuleFilter {
	all := types.LifecycleRuleAndOperator{
		Prefix: kit.Optional(r.Prefix), Tags: kit.To[[]types.Tag](r.TagFilters),
		ObjectSizeGreaterThan: r.ObjectSizeGreaterThan, ObjectSizeLessThan: r.ObjectSizeLessThan,
	}
	conditions := len(all.Tags)
	for _, given := range []bool{all.Prefix != nil, all.ObjectSizeGreaterThan != nil, all.ObjectSizeLessThan != nil} {
		if given {
			conditions++
		}
	}
	switch {
	case conditions == 0:
		return &types.LifecycleRuleFilter{Prefix: new("")}
	case conditions > 1:
		return &types.LifecycleRuleFilter{And: &all}
	case len(all.Tags) == 1:
		return &types.LifecycleRuleFilter{Tag: &all.Tags[0]}
	}
	return kit.To[*types.LifecycleRuleFilter](all)
}

func lifecycleRuleFrom(live types.LifecycleRule) lifecycleRule {
	r := kit.To[lifecycleRule](live)
	expiration := kit.Or(live.Expiration, types.LifecycleExpiration{})
	r.ExpirationInDays, r.ExpiredObjectDeleteMarker = expiration.Days, expiration.ExpiredObjectDeleteMarker
	r.ExpirationDate = kit.To[kit.Timestamp](expiration.Date)

	// The prefix can stand on the rule, in its filter or in the filter's And.
	all, filter := kit.To[types.LifecycleRuleAndOperator](live), kit.Or(live.Filter, types.LifecycleRuleFilter{})
	kit.Mirror(&all, filter)
	kit.Mirror(&all, filter.And)
	if filter.Tag != nil {
		all.Tags = append(all.Tags, *filter.Tag)
	}
	r.Prefix, r.TagFilters = aws.ToString(all.Prefix), kit.To[[]tagFilter](all.Tags)
	r.ObjectSizeGreaterThan, r.ObjectSizeLessThan = all.ObjectSizeGreaterThan, all.ObjectSizeLessThan
	return r
}

func putLifecycle(c *bucketCall) error {
	declared := kit.Or(c.Props.LifecycleConfiguration, lifecycle{})
	if len(declared.Rules) == 0 {
		return kit.Err(c.Client.DeleteBucketLifecycle(c.Ctx, &s3.DeleteBucketLifecycleInput{Bucket: &c.ID}))
	}
	configuration := &types.BucketLifecycleConfiguration{}
	for _, rule := range declared.Rules {
		configuration.Rules = append(configuration.Rules, rule.request())
	}
	return kit.Err(c.Client.PutBucketLifecycleConfiguration(c.Ctx, &s3.PutBucketLifecycleConfigurationInput{
		Bucket: &c.ID, LifecycleConfiguration: configuration,
		TransitionDefaultMinimumObjectSize: types.TransitionDefaultMinimumObjectSize(declared.TransitionDefaultMinimumObjectSize),
	}))
}

func readLifecycle(c *bucketCall, p *bucketProperties) error {
	out, err := c.Client.GetBucketLifecycleConfiguration(c.Ctx, &s3.GetBucketLifecycleConfigurationInput{Bucket: &c.ID})
	if err != nil {
		return err
	}
	declared := kit.Or(c.Props.LifecycleConfiguration, lifecycle{}).Rules
	p.LifecycleConfiguration = &lifecycle{TransitionDefaultMinimumObjectSize: string(out.TransitionDefaultMinimumObjectSize)}
	for i, live := range out.Rules {
		rule := lifecycleRuleFrom(live)
		if i < len(declared) && strings.Contains(string(kit.DocumentOf(declared[i])), `"StorageClass":"`+oldGlacier+`"`) {
			rule.respell(storageClass(types.TransitionStorageClassGlacier), oldGlacier)
		}
		oldSpelling := i < len(declared) && declared[i].NoncurrentVersionExpirationInDays != nil
		if expiration := rule.NoncurrentVersionExpiration; oldSpelling && expiration != nil && expiration.NewerNoncurrentVersions == nil {
			rule.NoncurrentVersionExpirationInDays, rule.NoncurrentVersionExpiration = expiration.NoncurrentDays, nil
		}
		p.LifecycleConfiguration.Rules = append(p.LifecycleConfiguration.Rules, rule)
	}
	return nil
}
