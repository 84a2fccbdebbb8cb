package sam

import (
	"reflect"
	"slices"
)

// expandS3Event adds the function to a bucket's notifications. S3 tries the permission then, so the bucket waits for it.
func expandS3Event(e event) {
	bucket, permission := e.plain("Bucket", "AWS::S3::Bucket"), e.id+"Permission"
	if !bucket.exists() {
		return
	}
	e.target.permit(permission, "s3.amazonaws.com", object{"SourceAccount": ref("AWS::AccountId")})
	bucket.checkKind("NotificationConfiguration", bucket.get("NotificationConfiguration"), "=map")
	if bucket.has("NotificationConfiguration") && !bucket.at("NotificationConfiguration").exists() {
		return
	}
	notifications := bucket.holding("NotificationConfiguration", child(bucket.m, "NotificationConfiguration"))
	notifications.checkKind("LambdaConfigurations", notifications.get("LambdaConfigurations"), "=list")
	written := asList(bucket.r.asWritten().at("NotificationConfiguration").get("LambdaConfigurations"))
	for _, kind := range itemsOf(e.get("Events")) {
		notification := e.pick("Filter")
		notification["Event"], notification["Function"] = kind, e.target.arn
		if e.r.spend(notification) && !slices.ContainsFunc(written, func(other any) bool { return reflect.DeepEqual(other, notification) }) {
			push(notifications.m, "LambdaConfigurations", onlyIf(e.r.condition(), notification))
		}
	}
	tags := tagList(e.r.propagatedTags())
	if condition := e.r.condition(); condition == "" {
		dependOn(bucket.r.attributes, permission)
	} else {
		// DependsOn takes no condition, but a reference in a tag does.
		tags = append(tags, object{"Key": "sam:ConditionalDependsOn:" + permission, "Value": ifElse(condition, ref(permission), "no dependency")})
	}
	if len(tags) > 0 {
		bucket.m["Tags"] = withTags(bucket, bucket.get("Tags"), tags)
	}
}

// withTags adds to a list of tags those whose keys it lacks.
func withTags(owner fields, existing any, tags []any) any {
	if condition, yes, no, is := branches(existing); is {
		return ifElse(condition, withTags(owner, yes, tags), withTags(owner, no, tags))
	} else if !isNoValue(existing) {
		owner.checkKind("Tags", existing, "=list")
	}
	list := slices.Clip(asList(existing))
	for _, tag := range tags {
		if !slices.ContainsFunc(asList(existing), func(other any) bool { return asString(asObject(other)["Key"]) == asObject(tag)["Key"] }) {
			list = append(list, tag)
		}
	}
	return list
}
