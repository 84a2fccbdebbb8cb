"""Answers a custom resource request. It has the interface of CloudFormation's module of this name."""

import json
import urllib.request

SUCCESS = "SUCCESS"
FAILED = "FAILED"


def send(event, context, responseStatus, responseData, physicalResourceId=None, noEcho=False, reason=None):
    answer = {key: event[key] for key in ("StackId", "RequestId", "LogicalResourceId")}
    answer.update(
        Status=responseStatus,
        Reason=reason or "See the log stream " + context.log_stream_name,
        PhysicalResourceId=physicalResourceId or context.log_stream_name,
        NoEcho=noEcho,
        Data=responseData,
    )
    # The URL is signed for an empty content type.
    request = urllib.request.Request(
        event["ResponseURL"], data=json.dumps(answer).encode(), headers={"Content-Type": ""}, method="PUT"
    )
    try:
        with urllib.request.urlopen(request, timeout=60) as reply:
            print("Answered", responseStatus, "and got", reply.status)
    except OSError as error:
        print("The answer was not delivered:", error)
