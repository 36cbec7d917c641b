/** The reconciler, which joins the packages below it, and the beans that configure it. */
package io.commjob.controller;
