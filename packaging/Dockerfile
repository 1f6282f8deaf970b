# The image holds the `meldc` that the release has built and tested. Its context is a folder with that file.
ARG BASE=gcr.io/distroless/cc-debian12:nonroot
FROM $BASE
COPY --chmod=755 meldc /usr/local/bin/meldc
WORKDIR /rules
EXPOSE 6353
ENTRYPOINT ["/usr/local/bin/meldc"]
CMD ["--help"]
