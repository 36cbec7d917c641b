package io.commjob.sidecar.pmix;

/** The callback by which a request of the library is answered, once and from any thread. */
record Reply(long function, long request) {
    void withStatus(int status) {
        Native.call(function, status, request);
    }

    void withData(byte[] data) {
        if (data.length == 0) {
            Native.call(function, Pmix.PMIX_SUCCESS, 0, 0, request, 0, 0);
        } else {
            long copy = Native.copyToHeap(data);
            Native.call(function, Pmix.PMIX_SUCCESS, copy, data.length, request, Native.FREE, copy);
        }
    }

    /** The library releases the array. */
    void withInfos(InfoList.Array infos) {
        long release = Native.function(InfoList.Array.RELEASE);
        Native.call(function, Pmix.PMIX_SUCCESS, infos.elements(), infos.size(), request, release, infos.address());
    }
}
